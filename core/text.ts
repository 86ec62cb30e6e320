import { distance } from 'fastest-levenshtein';

/** One spelling for `dry_run`, `dryRun` and `Dry Run`. */
export function lettersOf(key: string): string {
	return key.replace(/[\s_-]/g, '').toLowerCase();
}

/** The known word that `word` may be a misspelling of. */
export function nearest(
	word: string,
	known: string[],
	mostSlips = word.length > 6 ? 2 : 1,
): string | undefined {
	const plain = (text: string): string => text.toLowerCase().replace(/[_$-]/g, '');
	const letters = (text: string): string => [...plain(text)].sort().join('');
	// Two letters in each other's place are one slip.
	const slips = (other: string): number =>
		distance(plain(word), plain(other)) - Number(letters(word) === letters(other));
	const [best] = known.toSorted((one, other) => slips(one) - slips(other));
	return best !== undefined && slips(best) <= mostSlips ? best : undefined;
}

/** The pattern that matches this very text. */
export function escapeRegExp(text: string): string {
	return text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

/** Writes the text as JSON's `\uXXXX` escapes. */
export function unicodeEscapes(text: string): string {
	return text
		.split('')
		.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
		.join('');
}

/** For a label in the panel, from `approval.requested` or `is at least`. */
export function titleCase(name: string): string {
	return name.replace(/[._]/g, ' ').replace(/\b(?!at\b)\w/g, (letter) => letter.toUpperCase());
}

/** A `*` is kept, so that a pattern can be written in the file's own spelling. */
export function snakeCase(name: string): string {
	return name
		.normalize('NFKD')
		.replace(/\p{M}/gu, '')
		.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, '_')
		.toLowerCase()
		.replace(/[^a-z\d*]+/g, '_')
		.replace(/^_|_$/g, '');
}
