import { isObject } from '../../../core/json';

// What a search finds, in Waiting and in Activity.

const WORD =
	/\d{1,64}\.\d+(?![\p{L}\p{N}])|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{Mc}])+/gu;
const LONGEST_WORD = 64;
/** An IBAN. Anything longer is a hash or a file, of which nobody types a part. */
const LONGEST_ID = 34;
const SHORTEST_PART = 3;
const MOST_TERMS = 30;
const RECORD_ID = /\b(?:apr|exe|bat)_[\da-z]{20,40}\b/g;
/** A phone types curly ones. */
const QUOTED = /["“”„«»]([^"“”„«»]*)["“”„«»]/g;

export type Search = {
	/** Each must be found. One that is not whole may be the start of a word, or a part of an id. */
	terms: Array<{ word: string; isWhole: boolean }>;
	/** The words of each quotation, which must also stand together. */
	phrases: string[];
	/** Of requests, executions and batches. */
	ids: string[];
};

/** Capitals, accents and characters that cannot be seen make no difference to a search. */
function fold(text: string): string {
	return text
		.normalize('NFKD')
		.replace(/[\p{Mn}\p{Default_Ignorable_Code_Point}]/gu, '')
		.toLowerCase();
}

/** 1,089.90 is 1089.9, and 89,90 is 89.9. */
function spelledWords(text: string): string[] {
	const spelled = fold(text)
		.replace(/(?<=\d),(?=\d{3}(?!\d))/g, '')
		.replace(/(?<=\d),(?=\d\d(?![\d,]))/g, '.');
	return spelled.match(WORD) ?? [];
}

function plainWord(word: string): string {
	const cut = word.slice(0, LONGEST_WORD).toWellFormed();
	return cut.includes('.') ? cut.replace(/(?<!0)0+$/, '').replace(/\.$/, '') : cut;
}

export function wordsOf(text: string): string[] {
	return spelledWords(text).map(plainWord);
}

/** The endings of a word that has a digit. Any part of an id is the start of one of them. */
export function endingsOf(word: string): string[] {
	if (word.length > LONGEST_ID || !/\d/.test(word)) return [];
	return word
		.split('.')
		.flatMap((run) => [...run].map((_, start, letters) => letters.slice(start).join('')))
		.filter((ending) => ending.length >= SHORTEST_PART && ending !== word);
}

export function valuesIn(value: unknown): string[] {
	if (value === null || value === undefined) return [];
	return typeof value === 'object' ? Object.values(value).flatMap(valuesIn) : [String(value)];
}

/** Each value after the name of its field, as a page shows it. */
export function linesIn(value: unknown, name = ''): string[] {
	if (Array.isArray(value)) return value.flatMap((item) => linesIn(item, name));
	if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => linesIn(item, key));
	return value === null || value === undefined ? [] : [`${name} ${String(value)}`];
}

/** Gives nothing if what was typed has no letter or digit. */
export function readSearch(typed: string): Search | undefined {
	const ids = typed.toLowerCase().match(RECORD_ID) ?? [];
	const text = typed.toLowerCase().replace(RECORD_ID, ' ');
	const quoted = [...text.matchAll(QUOTED)].map(([, inner]) => wordsOf(inner));
	const terms = [
		...quoted.flat().map((word) => ({ word, isWhole: true })),
		...spelledWords(text.replace(QUOTED, ' ')).map((word) => ({
			word: plainWord(word),
			// One letter starts too much, and 89.90 is not the start of 89.95.
			isWhole: word.length === 1 || word.includes('.'),
		})),
	].slice(0, MOST_TERMS);
	const phrases = quoted.filter((words) => words.length > 1).map((words) => words.join(' '));
	return terms.length + ids.length > 0 ? { terms, phrases, ids: ids.slice(0, 3) } : undefined;
}

export function hasPhrases({ phrases }: Search, lines: string[]): boolean {
	return phrases.every((phrase) =>
		lines.some((line) => ` ${wordsOf(line).join(' ')} `.includes(` ${phrase} `)),
	);
}

export function isFound(search: Search, ids: Array<string | null>, lines: string[]): boolean {
	if (!search.ids.every((id) => ids.includes(id))) return false;
	const words = wordsOf(lines.join(' '));
	const has = ({ word: sought, isWhole }: Search['terms'][number]): boolean =>
		isWhole
			? words.includes(sought)
			: words.some(
					(word) =>
						word.includes(sought) &&
						[word, ...endingsOf(word)].some((part) => part.startsWith(sought)),
				);
	return search.terms.every(has) && hasPhrases(search, lines);
}
