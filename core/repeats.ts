// What makes two actions the same, or so alike that a person must say.
import { canonicalJson, isObject, leavesOf, type Json, type JsonObject } from './json';
import { valueOf } from './rules/subject';
import { foldText, numberIn } from './rules/values';

/**
 * Two actions are the same if they share `same`. They are a near match if they share `stem`, or if
 * one's stem is among the other's `shorter` forms.
 */
type Likeness = { same: string; stem: string; shorter: string[] };

export const MOST_FIELDS = 5;
const MOST_FORMS = 32;
const AMOUNT = /amount|total|price|sum$/i;
const REMARK = /^(?:reason|note|description|memo|comment)s?$/i;
const NO_VALUE = /^(?:|na|none|null|undefined|unknown)$/;
const LEGAL_FORM =
	/^(?:the|and|co|company|corp|corporation|inc|incorporated|llc|llp|ltd|limited|plc|pty|gmbh|ag|kg|sa|sas|sarl|srl|spa|bv|nv|ab|oy|ооо)$/;

/** One spelling for a list of fields, whose order means nothing. */
export function fieldsIn(typed: string[]): string[] {
	return [...new Set(typed.map((field) => field.trim().replace(/^data\./, '')))].sort();
}

/** Unicode keeps the digits of each script in runs of ten. */
function asciiDigit(digit: string): string {
	const code = digit.codePointAt(0) as number;
	let first = code;
	while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
	return String((code - first) % 10);
}

const plainText = (value: Json): string =>
	foldText(String(numberIn(value) ?? value)).replace(/(?![0-9])\p{Nd}/gu, asciiDigit);

const squeezed = (text: string): string => text.replace(/[^\p{L}\p{N}\p{M}]/gu, '');

/** Without case, spaces and punctuation, except where that would make 12.5 of 125, or one address of another. */
export function identityOf(value: Json | undefined): string {
	if (typeof value === 'object' || value === undefined)
		return Object.entries(value ?? {})
			.map(
				([name, entry]) =>
					identityOf(entry) && `${isObject(value) ? name : ''}=${identityOf(entry)}`,
			)
			.filter(Boolean)
			.sort()
			.join(' ');
	const text = plainText(value);
	if (numberIn(text) !== undefined || text.includes('@')) return text.replace(/\s/g, '');
	return NO_VALUE.test(squeezed(text)) ? '' : squeezed(text);
}

/** The stem of a value, and then its shorter forms. A value with digits goes by those, and a name by its words. */
function formsOf(value: Json): string[] {
	const text = typeof value === 'object' ? identityOf(value) : plainText(value);
	if (text.includes('@')) return [squeezed(text)];
	const words = (
		text
			.normalize('NFKD')
			.replace(/[\p{M}.]/gu, '')
			.match(/\p{L}+/gu) ?? []
	)
		.filter((word) => !LEGAL_FORM.test(word))
		.map((word) => word.replace(/(?<=[aou])e/g, ''));
	const digits = text.match(/\d+/g);
	if (!digits) return [words.join('') || squeezed(text), words[0], words.slice(0, -1).join('')];
	const withoutZeros = (run: string): string => run.replace(/^0+(?=.)/, '');
	const runs = digits.map(withoutZeros);
	const parts = numberIn(text) === undefined ? [runs.slice(1), runs.slice(0, -1)] : [];
	return [
		runs.join('.'),
		withoutZeros(digits.join('')),
		...parts.map((part) => part.join('.')),
		text.includes(' ') ? words[0] : '',
	];
}

function mapped(value: Json | undefined, leaf: (text: string) => Json, without?: RegExp): Json {
	if (Array.isArray(value)) return value.map((entry) => mapped(entry, leaf, without));
	if (!isObject(value)) return typeof value === 'string' ? leaf(value) : (value ?? null);
	const kept = Object.entries(value).filter(([name]) => !without?.test(name));
	return Object.fromEntries(kept.map(([name, entry]) => [name, mapped(entry, leaf, without)]));
}

/** With no fields named, all of `data` counts. With an amount, another remark makes only a near match. */
export function likenessOfData(data: JsonObject): Likeness {
	const folded = mapped(data, foldText);
	const same = canonicalJson(folded);
	const hasAmount = leavesOf(data).some(({ path }) => path.some((name) => AMOUNT.test(name)));
	const stem = hasAmount
		? canonicalJson(mapped(folded, (text) => numberIn(text) ?? text, REMARK))
		: same;
	return { same, stem, shorter: [] };
}

/** Gives the name of a field that the action lacks, if there is one. */
export function likenessByFields(
	fields: string[],
	subject: { data: JsonObject; context?: JsonObject },
): Likeness | string {
	const values = fields.map((field) => valueOf(field, subject) ?? null);
	const identities = values.map(identityOf);
	if (identities.includes('')) return fields[identities.indexOf('')];
	const [stem, ...shorter] = values
		.map((value) => [...new Set(formsOf(value).filter(Boolean))])
		.reduce((starts, forms) =>
			starts.flatMap((start) => forms.map((form) => `${start}\n${form}`)).slice(0, MOST_FORMS),
		);
	return { same: identities.join('\n'), stem, shorter };
}

const DAY = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

export const dayInWords = (time: number): string => DAY.format(time);

/** What a model is told beside a result that it has had before. */
export function repeatNote({
	status,
	executed_at,
}: {
	status: string;
	executed_at: string;
}): string {
	const time = Date.parse(executed_at);
	return status === 'completed' && time
		? `This was already done on ${dayInWords(time)}, and this is the result from then. Nothing was done again.`
		: 'This call repeats an earlier one, and shares its outcome. Nothing was done again.';
}
