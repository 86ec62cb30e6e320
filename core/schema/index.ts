import Ajv, { type AnySchema, type ErrorObject } from 'ajv';
import addFormats from 'ajv-formats';
import { HermesError } from './error';
import type { JsonObject } from './json';

export type SchemaFault = { path: string; keyword: string; message: string };
/** Lists the faults of `value`, with paths that start at `root`. */
export type Validator = (value: unknown, root: string) => SchemaFault[];

const ajv = addFormats(new Ajv({ allErrors: true, strict: false, addUsedSchema: false }));

function describe(error: ErrorObject, root: string): SchemaFault {
	const path = (root + error.instancePath.replaceAll('/', '.')).replace(/^\./, '');
	return { path, keyword: error.keyword, message: `${path} ${error.message}`.trim() };
}

/** Throws if the schema is broken. */
export function compileSchema(schema: unknown): Validator {
	const validate = ajv.compile(schema as AnySchema);
	return (value, root) =>
		validate(value) ? [] : (validate.errors ?? []).map((error) => describe(error, root));
}

export function validationError(
	faults: SchemaFault[],
	details: JsonObject = {},
	code = 'VALIDATION_ERROR',
): HermesError | undefined {
	if (faults.length === 0) return undefined;
	const message = `${faults.map((fault) => fault.message).join('; ')}.`;
	return new HermesError(code, message, { ...details, errors: faults });
}
