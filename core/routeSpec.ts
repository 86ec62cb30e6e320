import { foldName, type HermesAction, routeOf } from './action';
import { isObject, textOf, type JsonObject } from './json';
import { compileSchema, shippedSchema, type Validator } from './schema';
import { compileWithAjv, UNCHECKED } from './schema/ajv';
import { schemaIn } from './schema/pasted';

/** What a route's schema says about it. */
export type RouteSpec = {
	route: string;
	label: string;
	schema: JsonObject;
	validate: Validator;
	isSensitive: (data: JsonObject) => boolean;
};

export const labelOf = (route: string, schema: JsonObject): string =>
	foldName(textOf(schema['x-label'])) || route;

/** Data that could not be checked is sensitive, or a text could be made to get past `x-sensitive`. */
const mayFit = (faults: Array<{ keyword: string }>): boolean =>
	faults.every(({ keyword }) => keyword === UNCHECKED);

/** Throws if the schema is broken. `x-sensitive` is true, false, or a schema that `data` may match. */
export function compileRouteSpec(route: string, pasted: unknown): RouteSpec {
	if (!isObject(pasted)) throw new Error('a schema must be a JSON object');
	const schema = schemaIn(pasted);
	if (typeof (schema['x-label'] ?? '') !== 'string') throw new Error('x-label must be text');
	const faultsAsSensitive = compileWithAjv(schema['x-sensitive'] ?? false);
	return {
		route,
		label: labelOf(route, schema),
		schema,
		validate: compileSchema(schema),
		isSensitive: (data) => mayFit(faultsAsSensitive(data)),
	};
}

/** For a schema that the build has checked. */
export function shippedRouteSpec(route: string, schema: JsonObject): RouteSpec {
	const faultsAsSensitive = shippedSchema(schema['x-sensitive'] ?? false);
	return {
		route,
		label: labelOf(route, schema),
		schema,
		validate: shippedSchema(schema),
		isSensitive: (data) => mayFit(faultsAsSensitive(data, '')),
	};
}

export const CUSTOM_API_ROUTE = 'custom_api.request';

export function isReadOnly(schemas: JsonObject[]): boolean {
	return schemas.length > 0 && schemas.every((schema) => schema['x-read-only'] === true);
}

/** Whether the action changes nothing. `schemas` are those of its route. */
export function isRead(action: HermesAction, schemas: JsonObject[]): boolean {
	const isGet =
		routeOf(action) === CUSTOM_API_ROUTE && foldName(textOf(action.data.method)) === 'get';
	return isGet || isReadOnly(schemas);
}
