import { isObject, textOf, type Json, type JsonObject } from '../json';

const KEPT =
	/^(type|description|enum|const|required|pattern|(min|max)(imum|Length|Items)|exclusiveM..imum)$/;
const DEEPEST = 6;

function resolve(reference: string, root: JsonObject): Json | undefined {
	const steps = reference.split('/').slice(1);
	return steps.reduce<Json | undefined>(
		(part, step) => (isObject(part) ? part[step] : undefined),
		root,
	);
}

/**
 * A schema for n8n's Structured Output Parser, which follows no $ref, fills in defaults and drops
 * keys that a schema does not name. It may accept more than the original, never less.
 */
export function portableSchema(schema: Json | undefined, root: JsonObject, depth = 0): JsonObject {
	if (!isObject(schema) || depth > DEEPEST) return {};
	const inner = (part: Json | undefined): JsonObject => portableSchema(part, root, depth + 1);
	const portable = {
		...(schema.$ref ? inner(resolve(textOf(schema.$ref), root)) : {}),
		...Object.fromEntries(Object.entries(schema).filter(([keyword]) => KEPT.test(keyword))),
	};
	if (isObject(schema.items) && !schema.prefixItems) portable.items = inner(schema.items);
	if (isObject(schema.properties)) {
		const fields = Object.entries(schema.properties).map(([name, field]) => [name, inner(field)]);
		portable.properties = Object.fromEntries(fields) as JsonObject;
		portable.additionalProperties = true;
	}
	return portable;
}
