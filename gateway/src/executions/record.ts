import { routeOf, type HermesAction } from '../../../core/action';
import { isObject, type JsonObject } from '../../../core/json';
import { buildResult, type HermesResult, type Outcome } from '../../../core/result';
import { storedKey } from '../actions/idempotency';
import { audit } from '../audit/log';
import { emit } from '../events/emit';
import { wakeWaiters } from '../events/waits';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { refund } from '../policy/limits';
import { insert, update, type Reader, type Sql } from '../store/database';
import { isoTime, newId } from '../store/ids';
import { getRecord } from '../store/records';

export type ExecutionRow = {
	id: string;
	requester: string;
	/** Null once the key is free again. */
	idempotency_key: string | null;
	/** Of the request, which an approver's edit can make differ from `action`. */
	fingerprint: string;
	route: string;
	correlation_id: string | null;
	action: string;
	approval_id: string | null;
	/** The policy rule that let it run, or asked for its approval. */
	rule: string;
	status: string;
	outcome: string | null;
	/** Whether its service can find out about an unknown, and when it is next asked. */
	can_settle: 0 | 1;
	settle_at: number | null;
	notes: string | null;
	/** Moves on for as long as a gateway is carrying it out. */
	alive_at: number;
	created_at: number;
	finished_at: number | null;
};

export function getExecution(reader: Reader, caller: Caller, id: string): Promise<ExecutionRow> {
	return getRecord<ExecutionRow>(reader, 'executions', caller, id);
}

export function executedAction(execution: ExecutionRow): HermesAction {
	return JSON.parse(execution.action) as HermesAction;
}

export async function recordAttempt(
	tx: Sql,
	caller: Caller,
	action: HermesAction,
	basis: Pick<ExecutionRow, 'fingerprint' | 'approval_id' | 'rule' | 'can_settle'>,
): Promise<ExecutionRow> {
	const execution: ExecutionRow = {
		id: newId('exe'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		...basis,
		route: routeOf(action),
		correlation_id: action.correlation_id ?? null,
		action: JSON.stringify(action),
		status: 'running',
		outcome: null,
		settle_at: null,
		notes: null,
		alive_at: 0,
		created_at: Date.now(),
		finished_at: null,
	};
	await insert(tx, 'executions', execution);
	return execution;
}

export async function recordOutcome(
	tx: Sql,
	gateway: Gateway,
	execution: ExecutionRow,
	outcome: Outcome,
	actor = 'gateway',
): Promise<ExecutionRow> {
	const finished = await update(tx, 'executions', execution, {
		status: outcome.status,
		outcome: JSON.stringify(outcome),
		finished_at: Date.now(),
		settle_at: outcome.status === 'unknown' && execution.can_settle ? Date.now() + 1000 : null,
		// What certainly did nothing leaves its key free for another try.
		...(outcome.status === 'failed' && { idempotency_key: null }),
	});
	const { id: record_id, requester, route, correlation_id, status } = finished;
	if (status === 'failed') await refund(tx, record_id);
	const facts = { status, code: outcome.error?.code };
	await audit(tx, {
		type: 'execution.finished',
		actor,
		requester,
		route,
		correlation_id,
		record_id,
		facts,
		payload: outcome,
	});
	await emit(tx, gateway, 'execution.finished', finished.requester, () =>
		presentExecution(finished),
	);
	if (finished.approval_id) await wakeWaiters(tx, finished.approval_id);
	return finished;
}

/** For an execution that has finished. */
export function resultOf(execution: ExecutionRow): HermesResult {
	const outcome = JSON.parse(execution.outcome ?? '') as Outcome;
	const { id, rule } = execution;
	if (outcome.error) outcome.error.details = { rule, ...outcome.error.details, execution_id: id };
	else if (isObject(outcome.result)) outcome.result.policy_rule = rule;
	return buildResult(executedAction(execution), outcome, new Date(execution.finished_at ?? 0));
}

export function presentExecution(execution: ExecutionRow): JsonObject {
	const { id, status, requester, route, rule, approval_id } = execution;
	return {
		id,
		status,
		requester,
		route,
		rule,
		approval_id,
		is_being_settled: execution.settle_at !== null,
		action: executedAction(execution),
		result: execution.outcome ? resultOf(execution) : null,
		created_at: isoTime(execution.created_at),
		finished_at: isoTime(execution.finished_at),
	};
}
