import { foldName } from './action';

/** Reads a comma- or line-separated list. */
export function splitList(list: string | string[]): string[] {
	return String(list)
		.split(/[,\r\n]/)
		.map((entry) => entry.trim())
		.filter(Boolean);
}

export const parseList = (names: string | string[]): string[] => splitList(names).map(foldName);

/** `*` stands for any text. No regular expression is built, so no name can make it slow. */
export function matchesPattern(pattern: string, name: string): boolean {
	if (pattern === name) return true;
	if (!pattern.includes('*')) return false;
	const [head, ...middle] = pattern.split('*');
	const tail = middle.pop() ?? '';
	if (!name.startsWith(head)) return false;
	let position = head.length;
	for (const part of middle) {
		const found = name.indexOf(part, position);
		if (found < 0) return false;
		position = found + part.length;
	}
	return name.length - tail.length >= position && name.endsWith(tail);
}

export function findPattern(patterns: string[], names: string[]): string | undefined {
	for (const pattern of patterns)
		for (const name of names) if (matchesPattern(pattern, name)) return pattern;
	return undefined;
}

export function isExact(pattern: string): boolean {
	return !pattern.includes('*');
}
