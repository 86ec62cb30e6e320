// A route's `fields` in the config, which correct what its file says.
import { z } from 'zod';
import { messageOf } from '../../../../core/error';
import { fieldsOf, isObject, type Json, type JsonObject } from '../../../../core/json';
import { compileSchema } from '../../../../core/schema';
import type { Layout } from './layout';
import { takingDigits } from './longIntegers';
import { partsOf, typesOf } from './parts';
import type { Style } from './styles';

const STYLES = {
	repeated: { style: 'repeated', explode: false },
	commas: { style: 'form', explode: false },
	brackets: { style: 'deepObject', explode: false },
	json: { style: 'json', explode: false },
} satisfies Record<string, Style>;

/** Whatever stands beside `value` and `sent_as` is the field's schema. */
const correction = z
	.object({
		value: z.json().optional(),
		sent_as: z.enum(['repeated', 'commas', 'brackets', 'json']).optional(),
	})
	.catchall(z.json())
	.transform(({ value, sent_as, ...schema }, refinement) => {
		try {
			compileSchema(schema);
		} catch (error) {
			refinement.addIssue({ code: 'custom', message: messageOf(error) });
		}
		return { value, style: sent_as && STYLES[sent_as], schema: schema as JsonObject };
	});

export const fieldSettings = z.record(z.string(), correction);
type Corrections = z.output<typeof fieldSettings>;

/** Changes each part of a schema that describes `data` itself. */
function mapTop(schema: JsonObject, change: (part: JsonObject) => JsonObject): JsonObject {
	const below = (part: Json): Json =>
		Array.isArray(part) ? part.map(below) : isObject(part) ? mapTop(part, change) : part;
	const entries = Object.entries(schema).map(([keyword, value = null]) => [
		keyword,
		/^(?:(?:all|any|one)Of|if|then|else|not)$/.test(keyword) ? below(value) : value,
	]);
	return change(Object.fromEntries(entries) as JsonObject);
}

function withoutRules(part: JsonObject, names: string[]): JsonObject {
	if (!isObject(part.properties)) return part;
	const kept = Object.entries(part.properties).filter(([name]) => !names.includes(name));
	return { ...part, properties: Object.fromEntries(kept) };
}

/** A field's schema replaces all that was said of the field, apart from its description. */
export function retyped(schema: JsonObject, fields: Corrections = {}): JsonObject {
	const rules = Object.entries(fields)
		.filter(([, { schema: own }]) => Object.keys(own).length > 0)
		.map(([name, { schema: own }]): [string, JsonObject] => {
			const { description } = fieldsOf(fieldsOf(schema.properties)[name]);
			return [name, { ...(!!description && { description }), ...own, ...takingDigits(own) }];
		});
	if (rules.length === 0) return schema;
	const names = rules.map(([name]) => name);
	return {
		...mapTop(schema, (part) => withoutRules(part, names)),
		properties: { ...fieldsOf(schema.properties), ...Object.fromEntries(rules) },
	};
}

/** For the fields that have a fixed value, which are neither shown to an agent nor demanded of it. */
export function withoutFields(schema: JsonObject, names: string[]): JsonObject {
	if (names.length === 0) return schema;
	return mapTop(schema, (part) => ({
		...withoutRules(part, names),
		...(Array.isArray(part.required) && {
			required: part.required.filter((name) => !names.includes(String(name))),
		}),
	}));
}

/** A route that is written by hand takes a list in its path where its schema asks for one. */
export function corrected(layout: Layout, schema: JsonObject, fields: Corrections = {}): Layout {
	const places = new Map(layout.places);
	const fixed = new Map(Object.entries(layout.fixed ?? {}));
	for (const [field, place] of places) {
		const parts = partsOf(schema, [fieldsOf(schema.properties)[field]], ['allOf']);
		if (place.in === 'path' && !place.style && parts.flatMap(typesOf).includes('array'))
			places.set(field, { ...place, style: 'simple' });
	}
	for (const [field, { value, style }] of Object.entries(fields)) {
		places.set(field, { in: layout.others, name: field, ...places.get(field), ...style });
		if (value !== undefined) fixed.set(field, value);
	}
	return { ...layout, places, fixed: Object.fromEntries(fixed) };
}
