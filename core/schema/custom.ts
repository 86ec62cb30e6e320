import { foldName } from '../action';
import { HermesError, messageOf } from '../error';
import { parseJson } from '../extract/parse';
import { isObject } from '../json';
import { compileRouteSpec, type RouteSpec } from '../routeSpec';
import { looksLikeSchema } from './pasted';

/** A schema for an action's data. `rule` names it in a refusal. */
export type DataSchema = Pick<RouteSpec, 'schema' | 'validate' | 'isSensitive'> & { rule: string };
/** By route, label or pattern. */
export type CustomSchemas = Array<DataSchema & { pattern: string }>;

const MAX_CACHED = 200;
const cache = new Map<string, CustomSchemas | HermesError>();

function compileAll(text: string): CustomSchemas | HermesError {
	const schemas = parseJson(text, 'The Schemas option');
	if (schemas instanceof HermesError) return new HermesError('INVALID_SCHEMA', schemas.message);
	if (!isObject(schemas)) {
		const message = 'The Schemas option must be an object of route or label to JSON Schema.';
		return new HermesError('INVALID_SCHEMA', message);
	}
	if (looksLikeSchema(schemas)) {
		const message =
			'The Schemas option holds a schema, but does not say for which route. Put it under the route, as in {"billing.refund": { your schema }}.';
		return new HermesError('INVALID_SCHEMA', message);
	}
	const compiled: CustomSchemas = [];
	for (const [name, schema] of Object.entries(schemas)) {
		const rule = `schemas: ${name}`;
		try {
			const spec = compileRouteSpec(
				name,
				typeof schema === 'boolean' ? { allOf: [schema] } : schema,
			);
			compiled.push({ ...spec, pattern: foldName(name), rule });
		} catch (error) {
			const message = `The schema for "${name}" is broken: ${messageOf(error)}`;
			return new HermesError('INVALID_SCHEMA', message, { rule });
		}
	}
	return compiled;
}

/** Compiling takes ten thousand times as long as validating, so each text is compiled once. */
export function compileCustomSchemas(source: string | object): CustomSchemas | HermesError {
	const text = typeof source === 'string' ? source.trim() || '{}' : JSON.stringify(source);
	const compiled = cache.get(text) ?? compileAll(text);
	if (cache.size >= MAX_CACHED) cache.clear();
	cache.set(text, compiled);
	return compiled;
}
