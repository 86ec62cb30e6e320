// One call of a tool, between the steps of its way through the guard.
import type { INodeParameters } from 'n8n-workflow';
import { toolAction } from '../../core/action';
import { HermesError, messageOf } from '../../core/error';
import { cutForModel } from '../../core/forModel';
import { fieldsOf, type Json, type JsonObject } from '../../core/json';
import { repeatNote } from '../../core/repeats';
import { buildResult, inDoubt, refusalOutcome, type Outcome } from '../../core/result';
import type { GuardFunctions } from './n8nInternals';
import type { Attached } from './tools';

/** Sleeping executions are stored with it, so no field can be renamed. */
export type Call = {
	tool: Attached;
	data: JsonObject;
	/** Read once, since an approval holds for one context. */
	context?: JsonObject;
	/** Sentences for the model. */
	notes: string[];
	/** The lookups made since the last wait. One that found nothing has no `fact`. */
	found: Array<{ name: string; read?: { route: string; data: JsonObject }; fact?: Json }>;
	/** Hashes by which the execution knows a repeat: of the call as written, and as edited. */
	keys: string[];
	approvalId?: string;
	/** The execution in which a person said yes through Ask. */
	approvedIn?: string;
	/** From the gateway's FACTS_OUTDATED, to be sent back with fresh facts. */
	turns?: JsonObject;
	/** How often it has been judged. */
	rounds: number;
};

export function newCall(
	tool: Attached,
	data: JsonObject,
	context?: JsonObject,
	notes: string[] = [],
): Call {
	return { tool, data, context, notes, found: [], keys: [], rounds: 0 };
}

/** What the guard waits for, with what it must know when that comes. */
export type Awaited =
	| { kind: 'lookup'; name: string; tool: Attached; data: JsonObject }
	| { kind: 'result'; tool: Attached; data: JsonObject; isRead: boolean; reservationId?: string }
	| { kind: 'answer'; nodeName: string; parameters: INodeParameters; askedIn: string }
	| { kind: 'approval'; approval_id: string; review_url: string };

export type Step = Awaited | { kind: 'tell'; outcome: Outcome };

/** Once the tool has run, a fault of the guard's must not read as "nothing was done". */
export function stepAfterFault(error: unknown, hasRun = false): Step {
	if (hasRun) return { kind: 'tell', outcome: inDoubt(`The guard failed: ${messageOf(error)}.`) };
	const refusal =
		error instanceof HermesError
			? error
			: new HermesError('INVALID_POLICY', `Nothing was done: ${messageOf(error)}`);
	return { kind: 'tell', outcome: refusalOutcome(refusal) };
}

/** The result that the model is given. */
export function resultFor(
	n8n: GuardFunctions,
	name: string,
	outcome: Outcome,
	notes: string[] = [],
): JsonObject {
	const subject = { ...toolAction(name), correlation_id: n8n.getExecutionId() };
	const whole = buildResult(subject, outcome, new Date());
	const note = [...notes, ...(outcome.replayed ? [repeatNote(whole)] : [])].join(' ');
	const { success, status, result, error } = whole;
	// The other fields would only repeat the call, at some 50 tokens in every later turn.
	if (status === 'completed' && !note) return cutForModel({ success, status, result, error });
	return cutForModel({ ...whole, ...(note && { note }) });
}

export const argumentNames = ({ schema }: Attached): string[] =>
	Object.keys(fieldsOf(schema.properties));
