import { HermesError } from '../error';
import type { JsonObject } from '../json';
import { compileWithAjv } from './ajv';
import { describeFaults, type SchemaFault } from './wording';

export type { SchemaFault };
/** Lists the faults of `value`, with paths that start at `root`. It never changes `value`. */
export type Validator = (value: unknown, root: string) => SchemaFault[];

const MOST_FAULTS = 200;

/** Throws if the schema is broken. */
export function compileSchema(schema: unknown, isShipped = false): Validator {
	const validate = compileWithAjv(schema, isShipped);
	return (value, root) => {
		const errors = validate(value);
		if (errors.length === 0) return [];
		const faults = describeFaults(errors.slice(0, MOST_FAULTS), root);
		const more = {
			path: root,
			keyword: 'more',
			message: `there are ${errors.length - MOST_FAULTS} more faults`,
		};
		return errors.length > MOST_FAULTS ? [...faults, more] : faults;
	};
}

/** For a schema of our own. It is compiled on first use, since doing all at once doubles a start. */
export function shippedSchema(schema: unknown): Validator {
	let validate: Validator | undefined;
	return (value, root) => (validate ??= compileSchema(schema, true))(value, root);
}

export function validationError(
	faults: SchemaFault[],
	details: JsonObject = {},
	code = 'VALIDATION_ERROR',
): HermesError | undefined {
	if (faults.length === 0) return undefined;
	const errors = [...new Map(faults.map((fault) => [fault.message, fault])).values()];
	const message = `${errors.map((fault) => fault.message).join('; ')}.`;
	return new HermesError(code, message, { ...details, errors });
}
