import { isObject, type JsonObject } from '../json';
import { portableSchema } from '../schema/portable';

/** A tool's input schema, and how its arguments become an action's `data`. */
export type Arguments = {
	schema: { type: 'object'; required: string[]; properties: Record<string, object> };
	toData(args: unknown): unknown;
};

/** n8n drops the arguments that a schema does not name, so free-form data needs a name. */
const FREE_FORM: Arguments = {
	schema: {
		type: 'object',
		required: ['data'],
		properties: {
			data: { type: 'object', additionalProperties: true, description: 'The fields, if any' },
		},
	},
	toData: (args) => (isObject(args) && Object.keys(args).join() === 'data' ? args.data : args),
};

/**
 * Never `additionalProperties: true` at the top: n8n then adds its own toolCallId to the arguments,
 * which would reach the service and make every call differ.
 */
export function argumentsOf(schemas: JsonObject[]): Arguments {
	const parts = schemas.map((schema) => portableSchema(schema, schema));
	const required = [...new Set(parts.flatMap((part) => (part.required ?? []) as string[]))];
	const fields = [
		...required.map((name) => [name, {}]),
		...parts.flatMap((part) => Object.entries(part.properties ?? {})),
	];
	if (fields.length === 0) return FREE_FORM;
	return {
		schema: { type: 'object', required, properties: Object.fromEntries(fields) },
		toData: (args) => args,
	};
}
