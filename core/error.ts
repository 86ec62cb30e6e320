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
