import type { z } from 'zod';
import { HermesError } from '../../../core/error';
import type { Json, JsonObject } from '../../../core/json';
import type { Reader } from '../platform/database/database';
import type { Lease } from '../platform/lease';
import type { Settings } from '../platform/settings';
import type { ClaimTraits, RouteTraits } from '../policy/judge';
import type { ExecutionOutcome } from '../records/executions/row';
import { inDoubt } from './outcome';

/** One try at an execution that is already on disk. */
export type Attempt = {
	db: Reader;
	settings: Settings;
	/** A write outside goes through `callService`, and one to the database through `lease.whileHeld`. */
	lease: Lease;
	executionId: string;
	requester: string;
	correlationId: string;
	/** For a caller that cannot wait as long as usual. */
	retryWithinMs?: number;
	/** What was last saved for this execution, also before a crash. */
	notes: JsonObject;
	/** Resolves once the notes are on disk. Throws if the lease is lost. */
	saveNotes(notes: JsonObject): Promise<void>;
	/** `settle` calls it before it does more than ask. Throws if the action would not be let through now. */
	checkMayResend(): Promise<void>;
};

type Step = (attempt: Attempt) => Promise<ExecutionOutcome>;

export type Prepared = {
	/** What will be sent or stored, without secrets. A dry run shows it. */
	request: Json;
	/** The method and address of its effect, which an approval is bound to. None for the gateway's own records. */
	destination?: string;
	/** The environment of the API that it calls, in place of the handler's. */
	environment?: string;
	/** Its result is the `status` and `body` of an HTTP answer. */
	isApiCall?: boolean;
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
export type Handler = RouteTraits &
	ClaimTraits & {
		/** What to set before it can run, if anything. */
		missingSetting?: string;

		/** Only keys of this environment are offered it, and may use it. Production, if none is named. */
		environment?: string;
		/** It is also offered in these, since it can call an API that is theirs. */
		apiEnvironments?: string[];
		/** It reaches only its caller's records in the gateway, so with no `environment` it serves all. */
		isOwnRecords?: boolean;
		/** A workflow performs it, and is given every field. */
		isWorkflow?: boolean;
		/** An agent task, which nobody watches, may not even ask for it. */
		isAttendedOnly?: boolean;
		/** Shortens a result for a model, which is shown only so much of a tool's answer. */
		forModel?(result: JsonObject): JsonObject;
		/** Has no side effect. Throws a HermesError for data that it cannot carry out. */
		prepare(data: JsonObject): Prepared;
	};

export type Service<Section = unknown> = {
	/** Its part of the config, under `services.<name>`. */
	settings?: z.ZodType<Section>;
	/** Completes its settings from the files that they name. `folder` is the config's. */
	load?(settings: Section, folder: string): Promise<Section>;
	/** Mistakes in its settings that keep only some calls from working, for `check`. */
	faults?(settings: Section): string[];
	/** Sets `isOwnRecords` on each of its handlers. */
	isOwnRecords?: boolean;
	/** By route. */
	handlers(settings: Section | undefined, timeZone: string | undefined): Record<string, Handler>;
};

/**
 * Settles a deduplicated call. A refusal of the repeat says nothing about the first call, unless
 * the service says that it replays the first call's answer.
 */
export function byRepeating(perform: Step): Step {
	return async (attempt) => {
		if (attempt.notes.is_replayed) return inDoubt('A repeat would get the same answer.');
		await attempt.checkMayResend();
		const outcome = await perform(attempt);
		const { status, error } = outcome;
		if (status === 'completed') return outcome;
		if (!error?.details.service_replayed) return inDoubt('A repeat was not accepted.');
		if (status === 'unknown') await attempt.saveNotes({ ...attempt.notes, is_replayed: true });
		return { status, error };
	};
}

/** For a step that has no second effect, so that running it again settles an unknown. */
export function repeatable(step: Step): Pick<Prepared, 'perform' | 'settle'> {
	return { perform: step, settle: (attempt) => attempt.checkMayResend().then(() => step(attempt)) };
}

/** Lets policy ask what will not be sent. The data is prepared once, for that and for sending. */
export function tellingUnused(handler: Handler): Handler {
	const prepared = new WeakMap<JsonObject, Prepared>();
	return {
		...handler,
		prepare(data) {
			const kept = prepared.get(data);
			prepared.delete(data);
			return kept ?? handler.prepare(data);
		},
		unusedIn(data) {
			if (handler.missingSetting) return [];
			try {
				const fresh = handler.prepare(data);
				prepared.set(data, fresh);
				return fresh.unused;
			} catch (error) {
				// Nothing will be sent, and the decision gives the reason.
				if (error instanceof HermesError) return [];
				throw error;
			}
		},
	};
}
