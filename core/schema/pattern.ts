const ANCHORS: Record<string, string> = { A: '^', z: '$', Z: '$' };

/** Drops the escapes that other languages allow and JavaScript's `u` flag does not. */
function respelt(pattern: string): string {
	return pattern.replace(/\\(.)/gsu, (escape, sign: string) =>
		/[\w^$\\.*+?()[\]{}|/]/.test(sign)
			? (ANCHORS[sign] ?? escape)
			: `\\u{${sign.codePointAt(0)?.toString(16)}}`,
	);
}

function tryPattern(source: string, flags: string): RegExp | undefined {
	try {
		return new RegExp(source, flags);
	} catch {
		return undefined;
	}
}

/** Gives nothing if the pattern is valid neither with the `u` flag nor without it. */
export function compilePattern(pattern: string): RegExp | undefined {
	const withFlag = tryPattern(respelt(pattern), 'u');
	// Without the flag, \p{L} would stand for those very letters.
	if (withFlag || /\\p\{/i.test(pattern)) return withFlag;
	return tryPattern(
		pattern.replace(/\\(.)/gs, (escape, sign: string) => ANCHORS[sign] ?? escape),
		'',
	);
}
