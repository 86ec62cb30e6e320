import type { Command } from 'commander';
import type { FastifyInstance } from 'fastify';
import type { z } from 'zod';
import { HermesError } from '../../../core/error';
import type { Json, JsonObject } from '../../../core/json';
import type { Outcome } from '../../../core/result';
import type { RouteSpec } from '../../../core/routeSpec';
import type { TaskRow } from '../agentTasks/record';
import type { Gateway } from '../gateway';
import type { Sql } from '../store/database';

/** One try at an execution that is already on disk. */
export type Attempt = {
	gateway: Gateway;
	executionId: string;
	requester: string;
	correlationId: string;
	/** What was last saved for this execution, also before a crash. */
	notes: JsonObject;
	/** Resolves once the notes are on disk. */
	saveNotes(notes: JsonObject): Promise<void>;
};

type Step = (attempt: Attempt) => Promise<Outcome>;

export type Prepared = {
	/** What will be sent or stored, without secrets. A dry run shows it. */
	request: Json;
	/** The fields of `data` that have no effect. The caller and the approver are told. */
	unused: string[];
	/** `failed` only if it certainly did nothing. A throw counts as `unknown`. */
	perform: Step;
	/**
	 * Finds out what became of an unknown, or finishes it with no second effect. It is called at
	 * once, then from time to time, and after a crash at any point of `perform`.
	 */
	settle?: Step;
};

/** How one route is carried out. */
export type Operation = {
	/** What to set before it can run, if anything. */
	lacks?: string;
	/** For a route that is not in the catalog. */
	spec?: RouteSpec;
	/** Only a wildcard knows the route, so the agent may have made it up to avoid a star. */
	isUnlisted?: boolean;
	/** If it has a star, no `allow` rule lifts it. */
	needsPerson?: boolean;
	/** An agent task, which nobody watches, may not even ask for it. */
	isAttendedOnly?: boolean;
	/** Has no side effect. Throws a HermesError for data that it cannot carry out. */
	prepare(data: JsonObject): Prepared;
};

/** A section of one turn's briefing. `markGiven` is called once a run has it. */
export type TurnContext = { text: string; markGiven(tx: Sql): Promise<void> };

export type Service<Settings = unknown> = {
	/** Its part of the config, under `services.<name>`. */
	settings?: z.ZodType<Settings>;
	/** By route. */
	operations(
		settings: Settings | undefined,
		timeZone: string | undefined,
	): Record<string, Operation>;
	/** Adds HTTP routes of its own, behind the API keys. */
	routes?(app: FastifyInstance, gateway: Gateway): void;
	/** Runs several times a second in `serve`. With nothing to do it must only read. */
	job?: (gateway: Gateway) => Promise<void>;
	/** Runs once `serve` listens. `stopped` fires when it is told to end. */
	start?(gateway: Gateway, stopped: AbortSignal): Promise<void>;
	/** Adds to the command line. */
	commands?(program: Command): void;
	/** Answers `/<its name>` in a chat. `words` is the text after that. */
	chat?(gateway: Gateway, words: string): Promise<string>;
	/** Adds to what the agent is told in a task's turn. It has about a second. */
	turnContext?(gateway: Gateway, task: TaskRow): Promise<TurnContext | undefined>;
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

/** Settles a deduplicated call. A refusal of the repeat says nothing about the first call. */
export function byRepeating(perform: Step): Step {
	return async (attempt) => {
		const outcome = await perform(attempt);
		return outcome.status === 'completed' ? outcome : inDoubt('A repeat was not accepted.');
	};
}
