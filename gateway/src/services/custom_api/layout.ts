import { invalidData } from '../../../../core/error';
import { sentInQuery } from '../../../../core/forms/request';
import { isObject, type Json, type JsonObject } from '../../../../core/json';
import { nestedFields } from './form';

/** Where one field of `data` goes, and under which name. */
export type Place = {
	in: 'path' | 'query' | 'body' | 'whole body';
	name: string;
	/** For a list in the query. Without it, the name is repeated. */
	separator?: string;
	/** For an object in the query: as `name[key]`, or each key by itself. Without it, as JSON. */
	objectAs?: 'nested' | 'keys';
};

/** How a route's `data` becomes a request. */
export type Layout = {
	places: Map<string, Place>;
	/** Where every other field goes. */
	others: 'query' | 'body' | 'nowhere';
};

type Parts = {
	inPath: Map<string, string>;
	query: JsonObject;
	body?: Json;
	unused: string[];
};

export const PLACEHOLDER = /\{([^{}]+)\}/g;

export const placeholdersIn = (path: string): string[] =>
	[...path.matchAll(PLACEHOLDER)].map(([, name]) => name);

export function plainLayout(method: string, path: string): Layout {
	return {
		places: new Map(placeholdersIn(path).map((name) => [name, { in: 'path', name }])),
		others: method === 'GET' || method === 'DELETE' ? 'query' : 'body',
	};
}

function encoded(data: JsonObject, field: string): string {
	const value = data[field];
	if (
		!['string', 'number', 'boolean'].includes(typeof value) ||
		/^\.*$/.test(String(value).trim())
	) {
		throw invalidData(
			`data.${field} goes into the address, so it must be a number or text that is more than dots.`,
		);
	}
	return encodeURIComponent(String(value));
}

function inQuery(
	{ name, separator, objectAs }: Place,
	field: string,
	value: Json,
): Array<[string, Json]> {
	if (objectAs === 'nested' && value !== null) return nestedFields(name, value);
	if (objectAs === 'keys' && isObject(value)) return Object.entries(value) as Array<[string, Json]>;
	if (!separator || !Array.isArray(value) || value.length === 0) return [[name, value]];
	if (value.some((entry) => typeof entry === 'object' || String(entry).includes(separator)))
		throw invalidData(`An entry of data.${field} would be read as several, so it cannot be sent.`);
	return [[name, value.join(separator)]];
}

export function layOut({ places, others }: Layout, data: JsonObject): Parts {
	const [query, body]: Array<Array<[string, Json]>> = [[], []];
	const parts: Parts = { inPath: new Map(), query: {}, unused: [] };
	const named = [...places.values()].filter((place) => place.in === 'query');
	for (const [field, place] of places)
		if (place.in === 'path') parts.inPath.set(place.name, encoded(data, field));
	for (const [field, value = null] of Object.entries(data)) {
		const place = places.get(field);
		const where = place?.in ?? others;
		if (where === 'nowhere') parts.unused.push(field);
		else if (where === 'whole body') parts.body = value;
		else if (where === 'body') body.push([place?.name ?? field, value]);
		else if (where === 'query') {
			const entries = place ? inQuery(place, field, value) : [[field, value] as [string, Json]];
			if (entries.some(([name]) => named.some((other) => other !== place && other.name === name)))
				throw invalidData(`data.${field} names another field of this route.`);
			query.push(...entries);
		}
	}
	parts.query = Object.fromEntries(query);
	if (others === 'body') parts.body = Object.fromEntries(body);
	return parts;
}

/** Without the fields for which nothing is sent. */
export function sentData({ places, others }: Layout, data: JsonObject): JsonObject {
	const sent = sentInQuery(data);
	return Object.fromEntries(
		Object.entries(data).filter(
			([field]) => Object.hasOwn(sent, field) || (places.get(field)?.in ?? others) !== 'query',
		),
	);
}
