import { HermesError } from '../error';
import { fieldsOf, textOf, type Json, type JsonObject } from '../json';
import { pathBelow, plainPath, unescapedPath } from '../url';
import { numbersOrText, type PlainForm } from './plainForm';

/** A query carries nothing for a null or an empty list. */
function sentInQuery(fields: JsonObject): JsonObject {
	return Object.fromEntries(
		Object.entries(fields).filter(([, value]) => [value ?? []].flat().length > 0),
	);
}

/** The query in the path and the one beside it are sent as one. */
function wholeQuery(inPath: string, beside: Json | undefined): JsonObject {
	const entries = [
		...new URLSearchParams(inPath),
		...Object.entries(sentInQuery(fieldsOf(beside))),
	];
	const values = new Map<string, Json[]>();
	for (const [name, value = null] of entries) {
		if (!values.has(name)) values.set(name, []);
		for (const entry of [value].flat()) values.get(name)?.push(entry);
	}
	return Object.fromEntries(
		[...values].map(([name, list]) => [name, list.length === 1 ? list[0] : list]),
	);
}

function asLists(query: JsonObject): JsonObject {
	return Object.fromEntries(
		Object.entries(query).map(([name, value = null]) => [name, [value].flat()]),
	);
}

export function plainRequest({ method, path, query, body, ...rest }: JsonObject): PlainForm {
	const below = pathBelow(textOf(path));
	if (below instanceof HermesError) throw below;
	const [sentPath, ...inPath] = below.split('?');
	const verb = textOf(method).toUpperCase();
	const sentQuery = wholeQuery(inPath.join('?'), query);
	const hasQuery = Object.keys(sentQuery).length > 0;
	return {
		data: {
			...rest,
			method: verb,
			path: unescapedPath(sentPath),
			...(hasQuery && { query: sentQuery }),
			...(verb !== 'GET' && body !== undefined && { body }),
		},
		shapes: hasQuery ? { query: [...numbersOrText(sentQuery), [asLists(sentQuery)]] } : {},
		mayPassFor: { path: plainPath(sentPath) },
	};
}
