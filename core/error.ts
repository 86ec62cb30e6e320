import type { JsonObject } from './json';

export type ErrorBody = { code: string; message: string; details: JsonObject };

/** A refusal with a stable code. Core functions return it; they do not throw it at callers. */
export class HermesError extends Error {
	constructor(
		readonly code: string,
		message: string,
		readonly details: JsonObject = {},
	) {
		super(message);
	}

	toJSON(): ErrorBody {
		return { code: this.code, message: this.message, details: this.details };
	}
}

export function messageOf(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

/** A refusal by a rule, with the rule's own message if it has one. */
export function ruleError(
	code: string,
	message: string,
	details: JsonObject,
	why?: string | null,
): HermesError {
	return why
		? new HermesError(code, `${message} ${why}`, { ...details, message: why })
		: new HermesError(code, message, details);
}

export function invalidData(message: string): HermesError {
	return new HermesError('VALIDATION_ERROR', message);
}
