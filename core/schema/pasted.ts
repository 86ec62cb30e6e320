// Turns a schema as people paste it into the standard one that it means.
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../json';
import { nearest } from '../text';
import { compilePattern } from './pattern';

type Vocabulary = { keywords: string[]; formats: string[] };

const HOLDS_SCHEMAS =
	/^(?:(?:all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|contentSchema|(?:additional|unevaluated)(?:Items|Properties))$/;
const HOLDS_NAMED_SCHEMAS =
	/^(?:properties|patternProperties|definitions|\$defs|dependentSchemas|dependencies)$/;
const HOLDS_NUMBER = /^(?:m(?:in|ax)imum|exclusiveM(?:in|ax)imum|multipleOf)$/;
/** Keywords of other tools that check nothing, and names that can only be such. */
const NOTE =
	/^(?:x-.*|~standard|\$anchor|id|strict|discriminator|xml|externalDocs|components|defaultSnippets|\w*(?:[dD]escription|Name|[mM]essage|[eE]xample|[oO]rder|Ordering|Type|Title|[lL]abel|[cC]omment)s?)$/;
const SHORT_FOR: Record<string, string> = { min: 'minimum', max: 'maximum', regex: 'pattern' };
const PARAMETERS = ['parameters', 'inputSchema', 'input_schema', 'schema'];

function toolIn(pasted: JsonObject): JsonObject | undefined {
	const inner = [pasted.function, pasted.json_schema].find(isObject);
	const tool = inner ?? pasted;
	const isTool = pasted.type === 'function' || PARAMETERS.some((key) => isObject(tool[key]));
	return isTool && typeof tool.name === 'string' ? tool : undefined;
}

/** A whole tool definition stands for its parameters. */
export function schemaIn(pasted: JsonObject): JsonObject {
	const tool = toolIn(pasted);
	if (!tool) return pasted;
	const notes = Object.entries({ ...pasted, ...tool }).filter(([key]) =>
		/^(?:x-|description$)/.test(key),
	);
	return { ...PARAMETERS.map((key) => tool[key]).find(isObject), ...Object.fromEntries(notes) };
}

/** As opposed to an object that holds schemas under names of its own. */
export function looksLikeSchema(value: Json | undefined): boolean {
	if (!isObject(value)) return false;
	const signs = ['$schema', '$ref', 'type', 'properties', 'required', 'anyOf', 'oneOf', 'allOf'];
	return signs.some((keyword) => keyword in value) || !!toolIn(value);
}

/** What is misspelt would check nothing, so it is an error. */
function checkSpelling(schema: JsonObject, path: string, { keywords, formats }: Vocabulary): void {
	for (const [keyword, value] of Object.entries(schema)) {
		if (keywords.includes(keyword)) continue;
		const isField = !keyword.startsWith('x-') && looksLikeSchema(value);
		if (NOTE.test(keyword) && !isField) continue;
		const meant = Object.hasOwn(SHORT_FOR, keyword)
			? SHORT_FOR[keyword]
			: nearest(keyword, keywords);
		const otherwise = isField ? 'A field goes under "properties".' : 'Start a note with "x-".';
		const remedy = meant ? `Did you mean "${meant}"?` : otherwise;
		throw new Error(`${path}${keyword} is no keyword of this JSON Schema version. ${remedy}`);
	}
	const { format, pattern } = schema;
	const meant = typeof format === 'string' && !formats.includes(format) && nearest(format, formats);
	if (meant) throw new Error(`${path}format "${format}" is not known. Did you mean "${meant}"?`);
	const patterns = [textOf(pattern), ...Object.keys(schema.patternProperties ?? {})];
	const broken = patterns.find((source) => !compilePattern(source));
	if (broken) throw new Error(`${path}pattern cannot be read as a regular expression: ${broken}`);
}

/** In draft-04 and OpenAPI 3.0, `exclusiveMinimum` is a switch for `minimum`. */
function withModernBounds(schema: JsonObject): JsonObject {
	for (const [bound, exclusive] of [
		['minimum', 'exclusiveMinimum'],
		['maximum', 'exclusiveMaximum'],
	]) {
		if (schema[exclusive] === true && bound in schema) {
			schema[exclusive] = schema[bound];
			delete schema[bound];
		} else if (schema[exclusive] === false) delete schema[exclusive];
	}
	return schema;
}

/** OpenAPI's `nullable`, which ajv knows only beside a plain `type`. */
function withNull({ nullable, ...schema }: JsonObject): JsonObject {
	if (nullable !== true) return schema;
	const entries = Object.entries(schema);
	const isApplied = ([keyword]: [string, unknown]): boolean =>
		/^(?:(?:all|any|one)Of|not|\$ref|const|enum)$/.test(keyword);
	const applied = entries.filter(isApplied);
	return {
		...Object.fromEntries(entries.filter((entry) => !isApplied(entry))),
		...(schema.type && { type: [...new Set([schema.type, 'null'].flat())] }),
		...(applied.length > 0 && {
			allOf: [{ if: { type: 'null' }, else: Object.fromEntries(applied) }],
		}),
	};
}

/** ajv passes over a field of this name. */
function withProto(schema: JsonObject): JsonObject {
	const rule = Object.entries(schema.properties ?? {}).find(([name]) => name === '__proto__');
	if (!rule) return schema;
	const patterns = fieldsOf(schema.patternProperties);
	return { ...schema, patternProperties: { ...patterns, '^__proto__$': rule[1] as Json } };
}

/** Throws, with the path, for a keyword or format that is misspelt. */
export function standardized(schema: Json, vocabulary: Vocabulary, path = ''): Json {
	const below = (part: Json | undefined, step: string): Json =>
		standardized(part ?? null, vocabulary, `${path}${step}.`);
	const named = (parts: Json | undefined, step: string): Json | undefined =>
		isObject(parts)
			? Object.fromEntries(
					Object.entries(parts).map(([name, part]) => [name, below(part, `${step}.${name}`)]),
				)
			: parts;
	if (Array.isArray(schema)) return schema.map((part, index) => below(part, String(index)));
	if (!isObject(schema)) return schema;
	checkSpelling(schema, path, vocabulary);
	const entries = Object.entries(schema).flatMap(([keyword, value]) => {
		if (HOLDS_SCHEMAS.test(keyword)) return [[keyword, below(value, keyword)]];
		if (HOLDS_NAMED_SCHEMAS.test(keyword)) return [[keyword, named(value, keyword)]];
		if (keyword === 'components' && isObject(value))
			return [[keyword, { schemas: named(value.schemas, 'components.schemas') }]];
		// The JSON reader keeps a long integer, such as the largest int64, as text.
		if (HOLDS_NUMBER.test(keyword) && /^-?\d{16,}$/.test(textOf(value)))
			return [[keyword, Number(value)]];
		// Draft-04's name for $id, which zod uses for a plain label.
		if (keyword === 'id') return /^#\w|:\/\//.test(textOf(value)) ? [['$id', value]] : [];
		const isUnknownFormat =
			keyword === 'format' && typeof value === 'string' && !vocabulary.formats.includes(value);
		return keyword === '$schema' || isUnknownFormat ? [] : [[keyword, value]];
	});
	return withProto(withNull(withModernBounds(Object.fromEntries(entries) as JsonObject)));
}
