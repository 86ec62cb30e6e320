import type { HermesAction } from './action';
import { HermesError, type ErrorBody } from './error';
import { isObject, textOf, type Json, type JsonObject } from './json';

export const SUCCESS_STATUSES = ['completed', 'dry_run', 'valid', 'approval_pending'] as const;
export const OTHER_STATUSES = [
	'approval_required',
	'invalid',
	'rejected',
	'expired',
	'unknown',
	'failed',
] as const;
export type ResultStatus = (typeof SUCCESS_STATUSES | typeof OTHER_STATUSES)[number];

/** What happened, without saying to which action. */
export type Outcome = {
	status: ResultStatus;
	result?: Json;
	error?: ErrorBody | null;
	approval_required?: boolean;
	executed_at?: string;
	/** Nothing ran: this is the result of an earlier, identical action. */
	replayed?: boolean;
};

export type HermesResult = Required<Omit<Outcome, 'replayed'>> &
	Pick<Outcome, 'replayed'> & {
		success: boolean;
		action: string;
		target_service: string;
		operation: string;
		correlation_id: string;
		idempotency_key: string;
	};

const STATUS_BY_CODE = new Map<string, ResultStatus>([
	['APPROVAL_REQUIRED', 'approval_required'],
	['APPROVAL_REJECTED', 'rejected'],
	['APPROVAL_EXPIRED', 'expired'],
]);

export function isSuccess(status: unknown): status is (typeof SUCCESS_STATUSES)[number] {
	return SUCCESS_STATUSES.some((known) => known === status);
}

export function refusalOutcome(error: HermesError, otherwise: ResultStatus = 'failed'): Outcome {
	return { status: STATUS_BY_CODE.get(error.code) ?? otherwise, error: error.toJSON() };
}

/** What follows the cause of every `unknown`. */
export const IN_DOUBT = 'The action may or may not have been carried out.';

export function inDoubt(cause: string, details?: JsonObject): Outcome {
	const error = new HermesError('OUTCOME_UNKNOWN', `${cause} ${IN_DOUBT}`, details);
	return refusalOutcome(error, 'unknown');
}

/** `subject` is the action, or as much of it as could be read. */
export function buildResult(subject: JsonObject, outcome: Outcome, now: Date): HermesResult {
	const { status } = outcome;
	const isHeld = status === 'approval_required' || status === 'approval_pending';
	return {
		success: isSuccess(status),
		status,
		action: textOf(subject.action),
		target_service: textOf(subject.target_service),
		operation: textOf(subject.operation),
		result: outcome.result ?? {},
		error: outcome.error ?? null,
		approval_required: isHeld || outcome.approval_required === true,
		correlation_id: textOf(subject.correlation_id),
		idempotency_key: textOf(subject.idempotency_key),
		executed_at: outcome.executed_at ?? now.toISOString(),
		...(outcome.replayed && { replayed: true }),
	};
}

/** Adds the action to the outcomes that a later node can pick up from. */
export function withProposal(outcome: Outcome, action: HermesAction): Outcome {
	if (!['valid', 'approval_pending', 'approval_required'].includes(outcome.status)) return outcome;
	const result: JsonObject = isObject(outcome.result)
		? outcome.result
		: outcome.result
			? { data: outcome.result }
			: {};
	const proposal = { ...action };
	if (outcome.status !== 'valid') {
		// The hold travels with the action, so a later node with other lists still asks.
		proposal.requires_approval = true;
		if (proposal.approval_status) proposal.approval_status = 'pending';
	}
	if (typeof result.approval_id === 'string') {
		proposal.approval_id = result.approval_id;
		proposal.approval_status = 'pending';
	}
	return { ...outcome, result: { ...result, proposed_action: proposal } };
}

export function isHermesResult(value: unknown): value is JsonObject & { success: boolean } {
	if (!isObject(value)) return false;
	return (
		typeof value.success === 'boolean' && typeof value.status === 'string' && 'result' in value
	);
}

/** The Hermes result that an item is, or that it holds on the error output. */
export function resultIn(item: JsonObject): JsonObject | undefined {
	const result = item.error && isHermesResult(item.details) ? item.details : item;
	return isHermesResult(result) ? result : undefined;
}
