import type { HermesAction } from '../../../../core/action';
import type { EXECUTION_STATUSES } from '../../../../core/api';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { buildResult, type HermesResult, type Outcome } from '../../../../core/result';
import { isoTime } from '../../platform/clock';
import { plainName } from '../../policy/caller';

/** `failed` only if it certainly did nothing. */
export type ExecutionOutcome = Outcome & {
	status: 'completed' | 'failed' | 'unknown';
	/** Set on a failure that may pass, such as throttling: the least wait before another try. Never stored. */
	retryInMs?: number;
};

export type ExecutionRow = {
	id: string;
	requester: string;
	/** Null once the key is free again. */
	idempotency_key: string | null;
	/** The request's fingerprint. After an approver's edit it is not that of `action`. */
	fingerprint: string;
	route: string;
	correlation_id: string | null;
	action: string;
	approval_id: string | null;
	/** As JSON: who approved it, their comment, and whether they edited it. */
	approval: string | null;
	/** A hash of where it was sent, and the environment of the key. Both decide whether it may be repeated. */
	destination: string | null;
	environment: string | null;
	/** The policy rule that let it run, or asked for its approval. */
	rule: string;
	status: (typeof EXECUTION_STATUSES)[number];
	outcome: string | null;
	/** Whether its service can find out about an unknown, and when it is next asked. */
	can_settle: 0 | 1;
	settle_at: number | null;
	notes: string | null;
	/** Moves on for as long as a gateway is carrying it out. */
	alive_at: number;
	/** Set if its caller carries it out, and so no gateway keeps it alive. */
	report_by: number | null;
	created_at: number;
	finished_at: number | null;
};

export function executedAction(execution: ExecutionRow): HermesAction {
	return JSON.parse(execution.action) as HermesAction;
}

/** Who makes the next try, if this one was not taken and gave its approval back. */
export function nextTryBy({ status, outcome }: ExecutionRow): string | undefined {
	if (status !== 'failed') return undefined;
	return (
		textOf((JSON.parse(outcome ?? '{}') as Partial<Outcome>).error?.details.next_try) || undefined
	);
}

/** Whether it is not the last word on its action: it is running, or it gave its approval back. */
export function isOpen(execution: ExecutionRow): boolean {
	return execution.status === 'running' || nextTryBy(execution) !== undefined;
}

/** Who said what became of it, if a person did. */
export function settlementOf({
	outcome,
}: ExecutionRow): { marked_by: string; comment: string | null } | undefined {
	const { result, error } = JSON.parse(outcome ?? '{}') as Partial<Outcome>;
	const word = error?.code === 'MARKED_NOT_DONE' ? error.details : result;
	// A service's own result has other fields, and so cannot pass for this.
	const isWord = isObject(word) && Object.keys(word).join() === 'marked_by,comment';
	return isWord
		? { marked_by: textOf(word.marked_by), comment: textOf(word.comment) || null }
		: undefined;
}

/** For an execution that has finished. */
export function resultOf(execution: ExecutionRow): HermesResult {
	const outcome = JSON.parse(execution.outcome ?? '') as Outcome;
	const { id, rule } = execution;
	if (outcome.error) outcome.error.details = { rule, ...outcome.error.details, execution_id: id };
	else if (isObject(outcome.result)) outcome.result.policy_rule = rule;
	const action = executedAction(execution);
	const result = outcome.result ?? {};
	if (execution.approval && isObject(result)) {
		const approval = { ...(JSON.parse(execution.approval) as JsonObject), data: action.data };
		outcome.result = { ...result, approval };
	}
	return buildResult(action, outcome, new Date(execution.finished_at ?? 0));
}

/** For the details of a refusal that an earlier run is the cause of. */
export function firstResultOf(execution: ExecutionRow | undefined): JsonObject {
	return execution?.status === 'completed' ? { first_result: resultOf(execution) } : {};
}

export function presentExecution(execution: ExecutionRow): JsonObject {
	const { id, status, requester, route, rule, approval_id } = execution;
	return {
		id,
		status,
		requester: plainName(requester),
		route,
		rule,
		approval_id,
		environment: execution.environment ?? 'production',
		is_being_settled: execution.settle_at !== null,
		action: executedAction(execution),
		result: execution.outcome ? resultOf(execution) : null,
		created_at: isoTime(execution.created_at),
		finished_at: isoTime(execution.finished_at),
	};
}
