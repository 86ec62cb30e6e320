const ANCHORS: Record<string, string> = { A: '^', z: '$', Z: '$' };

/** Drops the escapes that other languages allow and JavaScript's `u` flag does not. */
function respelt(pattern: string): string {
	return pattern.replace(/\\(.)/gsu, (escape, sign: string) =>
		/[\w^$\\.*+?()[\]{}|/]/.test(sign)
			? (ANCHORS[sign] ?? escape)
			: `\\u{${sign.codePointAt(0)?.toString(16)}}`,
	);
}

/** Throws if the pattern is valid neither with the `u` flag nor without it. */
export function compilePattern(pattern: string): RegExp {
	try {
		return new RegExp(respelt(pattern), 'u');
	} catch (error) {
		// Without the flag, \p{L} would stand for those very letters.
		if (/\\p\{/i.test(pattern)) throw error;
		return new RegExp(
			pattern.replace(/\\(.)/gs, (escape, sign: string) => ANCHORS[sign] ?? escape),
		);
	}
}
