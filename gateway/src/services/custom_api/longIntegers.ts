// JavaScript would round a whole number of 19 digits, so `data` holds it as text.
import { fieldsOf, isObject, type Json, type JsonObject } from '../../../../core/json';
import type { RouteSpec } from '../../../../core/routeSpec';
import { partsOf, typesOf } from './parts';

/** `path` is the names that lead to the value in `data`, without positions in lists. */
export type JsonWriter = (value: Json, path: string[]) => string;

const DIGITS = /^-?[1-9]\d{15,19}$/;
const COMBINED = ['allOf', 'anyOf', 'oneOf', 'items', 'prefixItems'];

const isInt64 = (schema: JsonObject): boolean =>
	typesOf(schema).includes('integer') && (schema.format === 'int64' || schema.format === 'uint64');

const hasInt64 = (schema: JsonObject): boolean => /"u?int64"/.test(JSON.stringify(schema));

/** What a schema needs so that, if it is an `int64`, it also takes the digits as text. */
export function takingDigits(schema: JsonObject): JsonObject {
	if (!isInt64(schema) || typesOf(schema).includes('string') || schema.if) return {};
	return {
		type: [...typesOf(schema), 'string'],
		format: schema.format,
		if: { type: 'string' },
		then: { pattern: DIGITS.source },
	};
}

function isInt64At(root: JsonObject, path: string[]): boolean {
	const parts = path.reduce(
		(above, name) =>
			partsOf(
				root,
				above.map((one) => fieldsOf(one.properties)[name] ?? one.additionalProperties),
				COMBINED,
			),
		partsOf(root, [root], COMBINED),
	);
	const takesText = (one: JsonObject): boolean => typesOf(one).includes('string') && !isInt64(one);
	return parts.some(isInt64) && !parts.some(takesText);
}

/** Writes the digits of an `int64` with no quotes. */
export function jsonWriter(schema: JsonObject): JsonWriter {
	if (!hasInt64(schema)) return (value) => JSON.stringify(value);
	return function write(value, path): string {
		if (Array.isArray(value)) return `[${value.map((entry) => write(entry, path)).join(',')}]`;
		if (typeof value === 'string' && DIGITS.test(value) && isInt64At(schema, path)) return value;
		if (!isObject(value)) return JSON.stringify(value);
		const members = Object.entries(value).map(
			([name, entry = null]) => `${JSON.stringify(name)}:${write(entry, [...path, name])}`,
		);
		return `{${members.join(',')}}`;
	};
}

/** A bound in a schema passes over text, so the digits are also judged as the number that is sent. */
export function judgingDigits(spec: RouteSpec, write: JsonWriter): RouteSpec {
	if (!hasInt64(spec.schema)) return spec;
	const rounded = (data: unknown): JsonObject => JSON.parse(write(data as Json, [])) as JsonObject;
	return {
		...spec,
		validate(data, root) {
			const faults = spec.validate(data, root);
			if (faults.length > 0) return faults;
			// A list of exact ids is written as text, which no rounded number equals.
			return spec
				.validate(rounded(data), root)
				.filter(({ keyword }) => !['enum', 'const', 'uniqueItems'].includes(keyword));
		},
		isSensitive: (data) => spec.isSensitive(data) || spec.isSensitive(rounded(data)),
	};
}
