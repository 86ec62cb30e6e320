// How a list or an object is written as text, by OpenAPI's table of styles.
import { invalidData } from '../../../../core/error';
import { isObject, type Json } from '../../../../core/json';
import { nestedFields } from './form';

/** Besides OpenAPI's styles there are `json`, and `repeated`, which sends only an object as JSON. */
export type Style = { style: string; explode?: boolean };

/** One field of `data`, on its way into a request under `name`. */
export type Value = Style & {
	name: string;
	field: string;
	value: Json;
	/** Writes the value as JSON, or the entry of it that `key` names. */
	toJson(value: Json, key?: string): string;
};

/** The value of a pair that `isJoined` is a list with separators. */
export type Pair = { name: string; text: string; isJoined?: boolean };

const SEPARATORS: Record<string, string> = {
	spaceDelimited: ' ',
	pipeDelimited: '|',
	tabDelimited: '\t',
};

/** A list's entries, or an object's names and values by turns. The server must find the same ones. */
function entriesOf({ field, value }: Value, separators: string[]): string[] {
	const entries = isObject(value) ? Object.entries(value).flat() : [value].flat();
	const isSeveral = (entry: Json | undefined): boolean =>
		typeof entry === 'object' || separators.some((mark) => String(entry).includes(mark));
	if (typeof value === 'object' && entries.some(isSeveral))
		throw invalidData(`An entry of data.${field} would be read as several, so it cannot be sent.`);
	return entries.map(String);
}

/** Whether a query, a form or a header carries nothing for the value. */
export function isLeftOut({ style }: Style, value: Json, where: string): boolean {
	if (value === null) return where !== 'form';
	if (value === '') return where === 'header';
	const isEmpty = typeof value === 'object' && Object.keys(value).length === 0;
	const isWritten =
		/^(?:json|deepObject)$/.test(style) || (style === 'repeated' && isObject(value));
	return isEmpty && !isWritten;
}

/** For a query or a form. */
export function pairsOf(given: Value): Pair[] {
	const { name, value, style, explode, toJson } = given;
	const repeated = (key: string, entries: Json, step?: string): Pair[] =>
		[entries ?? []].flat().map((entry) => ({
			name: key,
			text: typeof entry === 'string' ? entry : toJson(entry, step),
		}));
	if (value === null) return [{ name, text: '' }];
	if (style === 'json') return [{ name, text: toJson(value) }];
	if (style === 'deepObject')
		return nestedFields(name, value).map(([key, text]) => ({ name: key, text }));
	if (explode && isObject(value))
		return Object.entries(value).flatMap(([key, entry = null]) => repeated(key, entry, key));
	if (explode || style === 'repeated' || typeof value !== 'object') return repeated(name, value);
	const separator = SEPARATORS[style] ?? ',';
	return [{ name, text: entriesOf(given, [separator]).join(separator), isJoined: true }];
}

/** The commas and spaces between entries are written as the specification has them. */
export function encodedList({ name, text }: Pair): string {
	const encoded = text.split(',').map(encodeURIComponent).join(',');
	return `${encodeURIComponent(name)}=${encoded}`;
}

/** For a path or a header. */
export function textFor(given: Value, encode: (text: string) => string): string {
	const { name, value, style, explode, toJson } = given;
	if (style === 'json') return encode(toJson(value));
	const start = { label: '.', matrix: ';' }[style] ?? '';
	const separator = (explode && start) || (SEPARATORS[style] ?? ',');
	const hasKeys = explode && isObject(value);
	const entries = entriesOf(given, hasKeys ? [separator, '='] : [separator]).map(encode);
	const named = style === 'matrix' ? `${encode(name)}=` : '';
	const joint = Object.hasOwn(SEPARATORS, style) ? encode(separator) : separator;
	if (!explode) return start + named + entries.join(joint);
	const parts = hasKeys
		? entries.flatMap((entry, index) => (index % 2 ? [] : `${entry}=${entries[index + 1]}`))
		: entries.map((entry) => named + entry);
	return start + parts.join(joint);
}
