import { isObject, type JsonObject } from '../json';
import { portableSchema } from '../schema/portable';

/** A tool's input schema, and how its arguments become an action's `data`. */
type Arguments = {
	schema: JsonObject & { type: 'object' };
	toData(args: unknown): unknown;
};

/** Claude refuses a tool with any other name for an argument. */
const USABLE_NAME = /^[\w.-]{1,64}$/;

/** Older n8n adds the id of the model's call, which would make every call differ. */
function withoutCallId(args: unknown): unknown {
	if (!isObject(args)) return args;
	return Object.fromEntries(Object.entries(args).filter(([name]) => name !== 'toolCallId'));
}

/** n8n drops the arguments that a schema does not name, so free-form data needs a name. */
function underOneName(fields: JsonObject): Arguments {
	const data = { ...fields, description: 'The fields, if any' };
	return {
		schema: { type: 'object', required: ['data'], properties: { data } },
		toData(given) {
			const args = withoutCallId(given);
			return isObject(args) && Object.keys(args).join() === 'data' ? args.data : args;
		},
	};
}

export function argumentsOf(schemas: JsonObject[]): Arguments {
	const fields = portableSchema(schemas);
	const names = Object.keys(fields.properties ?? {});
	if (names.length === 0 || !names.every((name) => USABLE_NAME.test(name)))
		return underOneName(fields);
	return { schema: { ...fields, type: 'object' }, toData: withoutCallId };
}
