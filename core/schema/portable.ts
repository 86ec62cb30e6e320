// What a model is shown of a schema. Gemini, OpenAI and Claude each refuse some keywords, and n8n's
// converters follow no $ref and fill in defaults. The whole schema still does the checking.
import { shortened, sizeOf } from '../forModel';
import { fieldsOf, isObject, stepsOfPointer, textOf, type Json, type JsonObject } from '../json';

/** The schemas that describe one value, each with the document that its references point into. */
type Parts = Array<{ schema: JsonObject; root: JsonObject; isAlternative: boolean }>;

/** An object that is shown, whose own fields are added if there is room. */
type Unopened = { shown: JsonObject; parts: Parts; depth: number };

/** In bytes. With its name, its purpose and what each door adds, a tool stays within 20 kB. */
export const MOST_IN_SCHEMA = 16_000;
/** What a field's description, or its choices, may take. Each is tried until the fields fit. */
const WORDINGS = [Infinity, 1000, 300, 100, 0];
const DEEPEST = 6;
const MOST_STEPS = 8;
const BOUNDS: Record<string, string[]> = {
	string: ['minLength', 'maxLength'],
	number: ['minimum', 'maximum'],
	integer: ['minimum', 'maximum'],
	array: ['minItems', 'maxItems'],
};
const IN_WORDS: Record<string, string> = {
	exclusiveMinimum: 'More than',
	exclusiveMaximum: 'Less than',
	format: 'Format:',
	pattern: 'Pattern:',
};

function resolve(reference: string, root: JsonObject): Json | undefined {
	return stepsOfPointer(reference).reduce<Json | undefined>(
		(part, step) => (isObject(part) ? part[step] : undefined),
		root,
	);
}

const listOf = (value: Json | undefined): Json[] => [value ?? []].flat();

/** The schema and all that it refers to or combines, but not the alternative `null`. */
function partsOf(
	schema: Json | undefined,
	root: JsonObject,
	isAlternative = false,
	steps = 0,
): Parts {
	if (!isObject(schema) || steps > MOST_STEPS) return [];
	const referred = schema.$ref ? [resolve(textOf(schema.$ref), root)] : [];
	const choices = listOf(schema.anyOf ?? schema.oneOf).filter(
		(choice) => !isObject(choice) || choice.type !== 'null',
	);
	return [
		{ schema, root, isAlternative },
		...[...referred, ...listOf(schema.allOf)].flatMap((part) =>
			partsOf(part, root, isAlternative, steps + 1),
		),
		...choices.flatMap((part) =>
			partsOf(part, root, isAlternative || choices.length > 1, steps + 1),
		),
	];
}

/** Whether the value at `steps` is an entry of a map, whose names the schema leaves to the writer. */
export function isMapEntry(root: JsonObject, steps: string[]): boolean {
	let [parts, isEntry] = [partsOf(root, root), false];
	for (const step of steps) {
		const schemas = parts.map(({ schema }) => schema);
		const named = schemas.flatMap(({ properties }) =>
			isObject(properties) && Object.hasOwn(properties, step) ? [properties[step]] : [],
		);
		const entries = schemas
			.flatMap((one) => [
				one.additionalProperties,
				...Object.values(fieldsOf(one.patternProperties)),
			])
			.filter(isObject);
		const items = schemas.flatMap((one) => [...listOf(one.items), ...listOf(one.prefixItems)]);
		isEntry = named.length === 0 && entries.length > 0;
		parts = (named.length > 0 ? named : [...entries, ...items]).flatMap((one) =>
			partsOf(one, root),
		);
	}
	return isEntry;
}

function valuesOf(schema: JsonObject): Json[] {
	return ('const' in schema ? [schema.const ?? null] : listOf(schema.enum)).filter(
		(value) => value !== null,
	);
}

function namedType({ type }: JsonObject): string | undefined {
	return listOf(type)
		.map(textOf)
		.find((name) => name !== 'null');
}

function impliedType(schema: JsonObject): string | undefined {
	const has = (...keywords: string[]): boolean => keywords.some((keyword) => keyword in schema);
	const [value] = valuesOf(schema);
	if (value !== undefined) return Array.isArray(value) ? 'array' : typeof value;
	if (has('properties', 'required', 'additionalProperties')) return 'object';
	if (has('items', 'prefixItems', 'minItems', 'maxItems')) return 'array';
	const isNumber = has(...BOUNDS.number, 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf');
	return isNumber ? 'number' : undefined;
}

/** Gemini takes only text in an enum, and n8n turns an enum of one value into a const. */
export function choiceOf(values: Json[]): { enum?: Json[]; description?: string } {
	if (values.length > 1 && values.every((value) => textOf(value) !== '')) return { enum: values };
	const written = values.map((value) => JSON.stringify(value)).join(', ');
	return written ? { description: `${values.length > 1 ? 'One of' : 'Always'} ${written}` } : {};
}

function limitsInWords(schema: JsonObject): string[] {
	return Object.entries(IN_WORDS).flatMap(([keyword, words]) => {
		const value =
			schema[keyword] === true ? schema[keyword.replace('exclusiveM', 'm')] : schema[keyword];
		return value === undefined || value === false ? [] : `${words} ${value}`;
	});
}

function below(parts: Parts, pick: (schema: JsonObject) => Json | undefined): Parts {
	const holders = parts.filter(({ schema }) => pick(schema) !== undefined);
	return holders.flatMap(({ schema, root, isAlternative }) =>
		partsOf(pick(schema), root, isAlternative && holders.length > 1),
	);
}

/** One level of fields. The objects among them are added to `found`. */
function oneLevel({ parts, depth }: Unopened, wording: number, found: Unopened[]): JsonObject {
	const sure = parts.filter(({ isAlternative }) => !isAlternative);
	const required = [...new Set(sure.flatMap(({ schema }) => listOf(schema.required).map(textOf)))];
	const listed = parts.flatMap(({ schema }) => Object.entries(schema.properties ?? {}));
	const names = new Set([...required, ...listed.filter(([, one]) => one).map(([name]) => name)]);
	// n8n drops the keys that an object with fields does not name.
	const isMap = parts.some(
		({ schema }) => schema.patternProperties || isObject(schema.additionalProperties),
	);
	if (names.size === 0 || (depth > 0 && isMap) || depth >= DEEPEST) return {};
	const field = (name: string): JsonObject =>
		plain(
			below(parts, ({ properties }) => (isObject(properties) ? properties[name] : undefined)),
			depth + 1,
			wording,
			found,
		);
	return {
		required,
		properties: Object.fromEntries([...names].map((name) => [name, field(name)])),
	};
}

function plain(all: Parts, depth: number, wording: number, found: Unopened[]): JsonObject {
	const type =
		all.map(({ schema }) => namedType(schema)).find(Boolean) ??
		all.map(({ schema }) => impliedType(schema)).find(Boolean) ??
		(depth === 0 ? 'object' : 'string');
	const parts = all.filter(({ schema }) => !schema.type || listOf(schema.type).includes(type));
	const sure: JsonObject = Object.assign(
		{},
		...parts
			.filter(({ isAlternative }) => !isAlternative)
			.map(({ schema }) => schema)
			.reverse(),
	);
	const isOpen = parts.some(
		({ schema, isAlternative }) => isAlternative && schema.type && valuesOf(schema).length === 0,
	);
	const values = isOpen ? [] : [...new Set(parts.flatMap(({ schema }) => valuesOf(schema)))];
	const { enum: choices, description: choicesInWords } = choiceOf(values);
	const description = [
		all.map(({ schema }) => textOf(schema.description)).find(Boolean),
		choicesInWords,
		...limitsInWords(sure),
	]
		.filter(Boolean)
		.join('. ');
	const bounds = (BOUNDS[type] ?? []).filter((keyword) => typeof sure[keyword] === 'number');
	const entries = (): Parts =>
		below(parts, ({ items, prefixItems }) =>
			prefixItems || Array.isArray(items)
				? { anyOf: [...listOf(prefixItems), ...listOf(items)] }
				: items,
		);
	const words = shortened(description, wording);
	const shown = {
		type,
		...(words && { description: words }),
		...(choices && sizeOf(choices) <= wording && { enum: choices }),
		...Object.fromEntries(bounds.map((keyword) => [keyword, sure[keyword]])),
		...(type === 'array' && {
			items: plain(depth < DEEPEST ? entries() : [], depth + 1, wording, found),
		}),
	};
	if (type === 'object') found.push({ shown, parts, depth });
	return shown;
}

/** All of an object's fields, in as many words as fit, or in none. */
function opened(object: Unopened, room: number): { fields: JsonObject; found: Unopened[] } {
	for (let step = 0; ; step++) {
		const found: Unopened[] = [];
		const fields = oneLevel(object, WORDINGS[step], found);
		if (sizeOf(fields) <= room || step === WORDINGS.length - 1) return { fields, found };
	}
}

function topOf(schemas: JsonObject[]): Unopened {
	const parts = schemas.flatMap((schema) => partsOf(schema, schema));
	return { shown: { type: 'object' }, parts, depth: 0 };
}

/** The `properties` and `required` of `data`, without what lies below them. */
export function topFields(schemas: JsonObject[], room: number): JsonObject {
	return opened(topOf(schemas), room).fields;
}

/**
 * One schema for `data` that must pass them all. Every field has one plain type, the first that it
 * allows. Objects get their fields level by level, and all or none, since n8n drops the others.
 */
export function portableSchema(schemas: JsonObject[]): JsonObject {
	const queue = [topOf(schemas)];
	let room = MOST_IN_SCHEMA;
	for (const object of queue) {
		const { fields, found } = opened(object, room);
		const size = sizeOf(fields);
		if (size <= room) {
			Object.assign(object.shown, fields);
			queue.push(...found);
			room -= size;
		} else if (room < MOST_IN_SCHEMA / 10) break;
	}
	return queue[0].shown;
}
