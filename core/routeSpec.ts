import { foldName } from './action';
import { isObject, textOf, type JsonObject } from './json';
import { compileSchema, shippedSchema, type Validator } from './schema';
import { compileWithAjv } from './schema/ajv';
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

/** Throws if the schema is broken. `x-sensitive` is true, false, or a schema that `data` may match. */
export function compileRouteSpec(route: string, pasted: unknown): RouteSpec {
	if (!isObject(pasted)) throw new Error('a schema must be a JSON object');
	const schema = schemaIn(pasted);
	if (typeof (schema['x-label'] ?? '') !== 'string') throw new Error('x-label must be text');
	const isSensitive = compileWithAjv(schema['x-sensitive'] ?? false);
	return {
		route,
		label: labelOf(route, schema),
		schema,
		validate: compileSchema(schema),
		isSensitive,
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
		isSensitive: (data) => faultsAsSensitive(data, '').length === 0,
	};
}
