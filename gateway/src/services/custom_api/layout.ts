import { invalidData } from '../../../../core/error';
import { isObject, type Json, type JsonObject } from '../../../../core/json';
import { plainName } from './form';
import type { JsonWriter } from './longIntegers';
import {
	encodedList,
	isLeftOut,
	pairsOf,
	textFor,
	type Pair,
	type Style,
	type Value,
} from './styles';

/** Where one field of `data` goes, and under which name. Without a style, a path takes no list. */
export type Place = Partial<Style> & {
	in: 'path' | 'query' | 'header' | 'body' | 'whole body' | 'nowhere';
	name: string;
};

/** How a route's `data` becomes a request. */
export type Layout = {
	places: Map<string, Place>;
	/** Where every other field goes. */
	others: 'query' | 'body' | 'nowhere';
	/** The style of a form's field that has none. By default, brackets. */
	formStyle?: string;
	/** With none of its fields, no body is sent. */
	isBodyOptional?: boolean;
	/** Sent for the fields that `data` leaves out. */
	defaults?: JsonObject;
	/** Always sent. `data` may not have these fields. */
	fixed?: JsonObject;
	isForm?: boolean;
};

export type Parts = {
	inPath: Map<string, string>;
	query: Record<string, string[]>;
	/** The query's lists with separators, already encoded. */
	lists: string[];
	headers: Record<string, string>;
	body?: Json;
	/** The body as it is written. */
	json?: string;
	form?: Record<string, string | string[]>;
	unused: string[];
};

type Placed = Place & Value & { isNamed: boolean };

export const PLACEHOLDER = /\{([^{}]+)\}/g;

export const placeholdersIn = (path: string): string[] =>
	[...path.matchAll(PLACEHOLDER)].map(([, name]) => name);

export function plainLayout(method: string, path: string): Layout {
	return {
		places: new Map(placeholdersIn(path).map((name) => [name, { in: 'path', name }])),
		others: method === 'GET' || method === 'DELETE' ? 'query' : 'body',
	};
}

function placeOf(
	{ places, others, formStyle = 'deepObject' }: Layout,
	field: string,
): Place & Style {
	const { style, ...place } = places.get(field) ?? { in: others, name: field };
	return { style: style ?? (place.in === 'body' ? formStyle : 'repeated'), ...place };
}

/** What is filled in where `data` does not have it. */
export function filledIn({ defaults = {}, fixed }: Layout, data: JsonObject): JsonObject {
	const isMissing = ([field]: [string, unknown]): boolean =>
		!Object.hasOwn(data, field) || data[field] === null;
	return { ...Object.fromEntries(Object.entries(defaults).filter(isMissing)), ...fixed };
}

type Sent = Place & Style & { field: string; value: Json };

/** With what is filled in, and without the fields for which nothing is sent. */
function sentFields(layout: Layout, data: JsonObject): Sent[] {
	return Object.entries({ ...data, ...filledIn(layout, data) })
		.map(([field, value = null]): Sent => ({ field, value, ...placeOf(layout, field) }))
		.filter((one) => {
			const where = one.in === 'body' && layout.isForm ? 'form' : one.in;
			return !(['query', 'header', 'form'].includes(where) && isLeftOut(one, one.value, where));
		});
}

export function sentData(layout: Layout, data: JsonObject): JsonObject {
	return Object.fromEntries(sentFields(layout, data).map(({ field, value }) => [field, value]));
}

const bare = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');

/** Under another spelling, a field could replace a fixed value, and a header would be lost. */
function checkNames({ places, fixed = {} }: Layout, data: JsonObject): void {
	const guarded = [...places].filter(([, place]) => place.in === 'header').map(([field]) => field);
	const meant = new Map([...guarded, ...Object.keys(fixed)].map((field) => [bare(field), field]));
	for (const field of meant.size > 0 ? Object.keys(data) : []) {
		const own = places.has(field) ? field : meant.get(bare(field));
		if (own === undefined) continue;
		if (Object.hasOwn(fixed, own)) throw invalidData(`data.${field} is set by the route itself.`);
		if (own !== field) throw invalidData(`data.${field} must be written ${own}.`);
	}
}

function inPath(field: string, placed: Placed | undefined): string {
	const { value = null, style } = placed ?? {};
	const takesList = style !== 'repeated' && typeof value === 'object';
	const entries = takesList ? Object.values(value ?? {}) : [value];
	const isUnfit = (entry: Json | undefined): boolean =>
		typeof entry === 'object' || /^\.*$/.test(String(entry).trim());
	if (!placed || (style !== 'json' && (entries.length === 0 || entries.some(isUnfit))))
		throw invalidData(
			`data.${field} goes into the address, so it must be a number or text that is more than dots.`,
		);
	return textFor(placed, encodeURIComponent);
}

function inHeader(placed: Placed): [string, string] {
	const text = textFor(placed, String);
	if (/^[ -~]*$/.test(text)) return [placed.name.toLowerCase(), text];
	throw invalidData(
		`data.${placed.field} is sent as a header, so it must be one line with no accents or other scripts.`,
	);
}

/** An object's keys can become names of their own, which the rules did not see as those fields. */
function pairsFor({ places }: Layout, all: Placed[], where: Place['in']): Pair[] {
	const fields = all.filter((one) => one.in === where);
	const named = [...places].filter(([, place]) => place.in === where);
	const owners = new Map(named.map(([field, { name }]) => [name.toLowerCase(), field]));
	return fields.flatMap((one) => {
		const isSpread = one.explode && one.style !== 'deepObject' && isObject(one.value);
		const ownName = one.isNamed ? [] : [one.name];
		for (const name of isSpread ? Object.keys(one.value ?? {}) : ownName) {
			const key = (where === 'body' ? plainName(name) : name).toLowerCase();
			if ((owners.get(key) ?? one.field) !== one.field)
				throw invalidData(`data.${one.field} names another field of this route.`);
			owners.set(key, one.field);
		}
		return pairsOf(one);
	});
}

function byName(pairs: Pair[]): Array<[string, string[]]> {
	const texts = new Map<string, string[]>(pairs.map(({ name }) => [name, []]));
	for (const { name, text } of pairs) texts.get(name)?.push(text);
	return [...texts];
}

function bodyIn(layout: Layout, all: Placed[]): Pick<Parts, 'body' | 'json' | 'form'> {
	const whole = all.find((one) => one.in === 'whole body');
	if (whole) return { body: whole.value, json: whole.toJson(whole.value) };
	const fields = all.filter((one) => one.in === 'body');
	if (layout.others !== 'body' || (layout.isBodyOptional && fields.length === 0)) return {};
	const body = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
	if (layout.isForm) {
		const texts = byName(pairsFor(layout, all, 'body'));
		const form = texts.map(([name, list]) => [name, list.length === 1 ? list[0] : list] as const);
		return { body, form: Object.fromEntries(form) };
	}
	const written = new Map(fields.map(({ name, value, toJson }) => [name, toJson(value)]));
	const members = [...written].map(([name, text]) => `${JSON.stringify(name)}:${text}`);
	return { body, json: `{${members.join(',')}}` };
}

export function layOut(layout: Layout, data: JsonObject, writeJson: JsonWriter): Parts {
	checkNames(layout, data);
	const all = sentFields(layout, data).map(
		(one): Placed => ({
			isNamed: layout.places.has(one.field),
			toJson: (part, key) => writeJson(part, key === undefined ? [one.field] : [one.field, key]),
			...one,
		}),
	);
	const segments = [...layout.places]
		.filter(([, place]) => place.in === 'path')
		.map(([field, { name }]) => {
			const placed = all.find((one) => one.field === field);
			return [name, inPath(field, placed)] as const;
		});
	const query = pairsFor(layout, all, 'query');
	return {
		inPath: new Map(segments),
		query: Object.fromEntries(byName(query.filter(({ isJoined }) => !isJoined))),
		lists: query.filter(({ isJoined }) => isJoined).map(encodedList),
		headers: Object.fromEntries(all.filter((one) => one.in === 'header').map(inHeader)),
		...bodyIn(layout, all),
		unused: all.filter((one) => one.in === 'nowhere').map(({ field }) => field),
	};
}
