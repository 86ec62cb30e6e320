import type { z } from 'zod';
import { HermesError } from '../../../core/error';
import type { Json, JsonObject } from '../../../core/json';
import type { Outcome } from '../../../core/result';
import type { Database } from '../store/database';

/** One try at an execution that is already on disk. */
export type Attempt = {
	executionId: string;
	requester: string;
	correlationId: string;
	db: Database;
};

export type Prepared = {
	/** What will be sent or stored, without secrets. A dry run shows it. */
	request: Json;
	/** `failed` only if it certainly did nothing. A throw counts as `unknown`. */
	perform(attempt: Attempt): Promise<Outcome>;
};

/** How one route is carried out. */
export type Operation = {
	/** What to set before it can run, if anything. */
	lacks?: string;
	/** Has no side effect. Throws a HermesError for data that it cannot carry out. */
	prepare(data: JsonObject): Prepared;
};

export type Service<Settings = unknown> = {
	/** Its part of the config, under `services.<name>`. */
	settings?: z.ZodType<Settings>;
	/** By route. */
	operations(settings: Settings | undefined): Record<string, Operation>;
};

export function done(result: Json): Outcome {
	return { status: 'completed', result };
}

export function notDone(code: string, message: string, details?: JsonObject): Outcome {
	return { status: 'failed', error: new HermesError(code, message, details).toJSON() };
}

export function inDoubt(cause: string, details: JsonObject = {}): Outcome {
	const message = `${cause} The action may or may not have been carried out.`;
	return { status: 'unknown', error: { code: 'OUTCOME_UNKNOWN', message, details } };
}

export function invalidData(message: string): HermesError {
	return new HermesError('VALIDATION_ERROR', message);
}
