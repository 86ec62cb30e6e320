import { foldName } from './action';
import { HermesError } from './error';
import { parseJson } from './extract/parse';
import { textOf, type Json, type JsonObject } from './json';
import { topFields } from './schema/portable';

/** A field of a route's `data`, as a form or a model is shown it. */
export type RouteField = {
	name: string;
	/** A JSON Schema type. */
	type: string;
	description: string;
	isRequired: boolean;
	choices?: string[];
};

/** Within `room` bytes, descriptions and choices give way. No field does. */
export function fieldsOfRoute(schemas: JsonObject[], room = Infinity): RouteField[] {
	const { properties = {}, required = [] } = topFields(schemas, room) as {
		properties?: Record<string, JsonObject>;
		required?: string[];
	};
	return Object.entries(properties).map(([name, field]) => ({
		name,
		type: textOf(field.type),
		description: textOf(field.description),
		isRequired: required.includes(name),
		choices: field.enum as string[] | undefined,
	}));
}

/** Reads text as the type that its field has. What does not fit stays, for the schema to name. */
export function asType(value: Json, type: string | undefined): Json {
	if (type === 'string' && typeof value === 'number') return String(value);
	if (typeof value !== 'string' || !type || type === 'string') return value;
	const parsed = parseJson(type === 'boolean' ? foldName(value) : value.trim(), 'The field');
	if (parsed instanceof HermesError) return value;
	const isSameType = (Array.isArray(parsed) ? 'array' : typeof parsed) === type;
	return isSameType && parsed !== null ? parsed : value;
}
