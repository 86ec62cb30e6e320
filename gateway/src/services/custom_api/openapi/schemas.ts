import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../../../../../core/json';
import { compilePattern } from '../../../../../core/schema/pattern';
import { takingDigits } from '../longIntegers';
import { followed, type ApiDocument } from './document';

/** Keywords that are copied as they are. All others check nothing, or are rewritten below. */
const KEPT =
	/^(?:description|enum|const|m(?:in|ax)(?:imum|Length|Items|Properties)|exclusiveM(?:in|ax)imum|multipleOf|uniqueItems|nullable|dependentRequired)$/;
const HOLDS_SCHEMAS =
	/^(?:(?:all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|additionalProperties)$/;
const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];
/** Others are too often a note, as `uri` is on a field that also takes a bare name. */
const CHECKED_FORMATS = ['date', 'date-time', 'email', 'uuid'];

export type SchemaWriter = {
	/** JSON Schema for what a request may hold, from one of the file's schemas. */
	write(schema: Json | undefined): Json;
	/** What the written schemas refer to. */
	$defs: JsonObject;
};

/** The schema, and all that it includes through `allOf`. */
function included(document: ApiDocument, schema: Json | undefined): JsonObject[] {
	const found = new Set([schema]);
	const parts: JsonObject[] = [];
	for (const one of found) {
		const part = followed(document, one);
		parts.push(part);
		for (const inner of [part.allOf ?? []].flat()) found.add(inner);
	}
	return parts;
}

/** The fields that only the server sets. One part of an `allOf` may say so, and another require them. */
export function readOnlyIn(document: ApiDocument, schema: Json | undefined): string[] {
	return included(document, schema)
		.flatMap(({ properties }) => Object.entries(fieldsOf(properties)))
		.filter(([, field]) => included(document, field).some(({ readOnly }) => readOnly === true))
		.map(([name]) => name);
}

export function writableFields(
	{ properties, required }: JsonObject,
	readOnly: string[],
): { fields: Array<[string, Json | undefined]>; required: string[] } {
	const all = fieldsOf(properties);
	const isWritable = (name: string): boolean => !readOnly.includes(name);
	return {
		fields: Object.entries(all).filter(([name]) => isWritable(name)),
		required: [...new Set(Array.isArray(required) ? required.map(String) : [])].filter(isWritable),
	};
}

/** References stay references, so that a schema may contain itself. */
export function schemaWriter(document: ApiDocument): SchemaWriter {
	const $defs: JsonObject = {};
	const names = new Map<string, string>();

	/** A schema is written once more for each place that makes other fields of it read-only. */
	function refer(reference: string, readOnly: string[]): string {
		const target = document.resolve(reference);
		const own = readOnly.length > 0 ? readOnlyIn(document, target) : [];
		const more = [...new Set(readOnly)].filter((name) => !own.includes(name)).sort();
		const key = JSON.stringify([reference, more]);
		if (!names.has(key)) {
			const name = `${reference.split('/').at(-1)?.replace(/\W/g, '')}_${names.size}`;
			names.set(key, name);
			$defs[name] = write(target, more);
		}
		return `#/$defs/${names.get(key)}`;
	}

	function entriesFor(keyword: string, value: Json, readOnly: string[]): Array<[string, Json]> {
		if (keyword === '$ref' && typeof value === 'string') return [[keyword, refer(value, readOnly)]];
		if (keyword === 'x-nullable') return [['nullable', value]];
		if (keyword === 'format')
			return CHECKED_FORMATS.includes(textOf(value)) ? [[keyword, value]] : [];
		if (keyword === 'pattern')
			return compilePattern(String(value)) ? [[keyword, String(value)]] : [];
		if (keyword === 'type')
			return [value].flat().every((type) => TYPES.includes(textOf(type))) ? [[keyword, value]] : [];
		if (keyword === 'enum' && Array.isArray(value) && value.length === 0) return [];
		if (!HOLDS_SCHEMAS.test(keyword))
			return KEPT.test(keyword) && (value !== null || keyword === 'const')
				? [[keyword, value]]
				: [];
		if (!Array.isArray(value)) return [[keyword, write(value)]];
		// Choices often overlap, and the API then tells them apart by other means.
		const name = { oneOf: 'anyOf', items: 'prefixItems' }[keyword] ?? keyword;
		const inherited = keyword.endsWith('Of') ? readOnly : [];
		return value.length > 0 ? [[name, value.map((part) => write(part, inherited))]] : [];
	}

	function write(schema: Json | undefined, inherited: string[] = []): Json {
		if (!isObject(schema)) return schema !== false;
		const isOnlyReference = schema.$ref && !schema.properties && !schema.required && !schema.allOf;
		const readOnly = isOnlyReference ? inherited : [...inherited, ...readOnlyIn(document, schema)];
		const { fields, required } = writableFields(schema, readOnly);
		return {
			...Object.fromEntries(
				Object.entries(schema).flatMap(([keyword, value = null]) =>
					entriesFor(keyword, value, readOnly),
				),
			),
			...takingDigits(schema),
			...(fields.length > 0 && {
				properties: Object.fromEntries(fields.map(([name, field]) => [name, write(field)])),
			}),
			...(required.length > 0 && { required }),
			// `patternProperties` is not copied, so no name that it would have allowed may be refused.
			...(isObject(schema.patternProperties) && { additionalProperties: true }),
		};
	}

	return { write, $defs };
}
