import { routeOf, type HermesAction } from '../../../../core/action';
import type { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { monotonic, now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { LeaseGrant } from '../../platform/lease';
import type { Caller } from '../../policy/caller';
import { withFacts, type Facts } from '../../policy/facts';
import { announceOutcome, type Announcer } from '../approvals/announce';
import { findApproval } from '../approvals/read';
import { audit, auditRequest } from '../audit/entries';
import { emit } from '../events';
import { storedKey } from '../idempotency';
import { learnFrom } from '../knownValues';
import { refundLimits } from '../limitUsage';
import { retireKeys } from '../repeatKeys';
import { changeRow, changeRowTogether, insertRowTogether } from '../rows';
import { forgetTurns } from '../turns';
import { findExecution, type RunningBeat } from './read';
import { nextTryBy, presentExecution, type ExecutionOutcome, type ExecutionRow } from './row';

/** What an execution rests on. */
export type Basis = Pick<
	ExecutionRow,
	'fingerprint' | 'approval_id' | 'approval' | 'rule' | 'can_settle' | 'destination'
>;

const FIRST_SETTLE_MS = 1000;
/** As long as n8n's HTTP Request waits by default. A later report still counts. */
const REPORT_WITHIN_MS = 5 * 60_000;

function insertRunning(
	tx: Transaction,
	caller: Caller,
	action: HermesAction,
	basis: Basis,
): Promise<ExecutionRow | undefined> {
	return insertRowTogether<ExecutionRow>(tx, 'executions', {
		id: newId('exe'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		...basis,
		environment: caller.environment ?? null,
		route: routeOf(action),
		correlation_id: action.correlation_id ?? null,
		action: JSON.stringify(action),
		status: 'running',
		outcome: null,
		settle_at: null,
		notes: null,
		alive_at: 0,
		report_by: action.tool ? now() + REPORT_WITHIN_MS : null,
		created_at: now(),
		finished_at: null,
	});
}

/** Gives nothing if another execution has the action's key. */
export async function startExecution(
	tx: Transaction,
	caller: Caller,
	action: HermesAction,
	basis: Basis,
	lookedUp: Facts,
	ruling: JsonObject,
): Promise<ExecutionRow | undefined> {
	const execution = await insertRunning(tx, caller, action, basis);
	const facts = { rule: basis.rule, approval_id: basis.approval_id, ...ruling };
	if (execution)
		auditRequest(tx, 'execution.started', caller, withFacts(action, lookedUp), facts, execution.id);
	return execution;
}

/** The lease of whoever has just started it. No execution becomes `running` a second time. */
export function runningLease(execution: ExecutionRow): LeaseGrant {
	return {
		takenAt: monotonic(),
		renew: async (tx) =>
			!!(await changeRow(tx, 'executions', execution, { status: 'running' }, { alive_at: now() })),
	};
}

export function saveExecutionNotes(
	tx: Transaction,
	execution: ExecutionRow,
	notes: JsonObject,
): Promise<ExecutionRow | undefined> {
	const { status } = execution;
	return changeRow(tx, 'executions', execution, { status }, { notes: JSON.stringify(notes) });
}

async function conclude(
	tx: Transaction,
	gateway: Announcer,
	execution: ExecutionRow,
	expected: Partial<ExecutionRow>,
	outcome: ExecutionOutcome,
	actor = 'gateway',
): Promise<ExecutionRow | undefined> {
	const { status } = outcome;
	const finished = await changeRowTogether(tx, 'executions', execution, expected, {
		status,
		outcome: JSON.stringify(outcome),
		finished_at: now(),
		settle_at: status === 'unknown' && execution.can_settle ? now() + FIRST_SETTLE_MS : null,
		// What certainly did nothing leaves its key free for another try.
		...(status === 'failed' && { idempotency_key: null }),
	});
	if (!finished) return undefined;
	const { id: record_id, requester, route, correlation_id, approval_id } = finished;
	if (status === 'failed') await refundLimits(tx, record_id);
	const facts = { status, code: outcome.error?.code, approval_id: approval_id ?? undefined };
	const about = { requester, route, correlation_id, record_id };
	audit(tx, { type: 'execution.finished', actor, ...about, facts, payload: outcome });
	// A workflow that heard of a failure might do by hand what the gateway is about to try again.
	if (nextTryBy(finished) !== 'gateway')
		await emit(
			tx,
			gateway,
			'execution.finished',
			requester,
			() => presentExecution(finished),
			route,
		);
	const approval = approval_id && (await findApproval(tx, approval_id));
	if (status === 'completed') await learnFrom(tx, gateway, finished, approval || undefined);
	if (approval) await announceOutcome(tx, gateway, approval);
	return finished;
}

/** By whoever carried it out. */
export function finishExecution(
	tx: Transaction,
	gateway: Announcer,
	execution: ExecutionRow,
	outcome: ExecutionOutcome,
): Promise<ExecutionRow | undefined> {
	return conclude(tx, gateway, execution, { status: 'running' }, outcome);
}

/** By another gateway, unless the holder has renewed its lease since `beat` was read. */
export async function abandonExecution(
	tx: Transaction,
	gateway: Announcer,
	{ id, beat }: RunningBeat,
	outcome: ExecutionOutcome,
): Promise<ExecutionRow | undefined> {
	const execution = await findExecution(tx, id);
	return (
		execution && conclude(tx, gateway, execution, { status: 'running', alive_at: beat }, outcome)
	);
}

/** On the provider's word. */
export function settleExecution(
	tx: Transaction,
	gateway: Announcer,
	execution: ExecutionRow,
	outcome: ExecutionOutcome,
): Promise<ExecutionRow | undefined> {
	return conclude(tx, gateway, execution, { status: 'unknown' }, outcome);
}

/** On a person's word. */
export function resolveExecution(
	tx: Transaction,
	gateway: Announcer,
	execution: ExecutionRow,
	outcome: ExecutionOutcome,
	person: string,
): Promise<ExecutionRow | undefined> {
	return conclude(tx, gateway, execution, { status: 'unknown' }, outcome, person);
}

/** False if the asking has been ended meanwhile. */
export async function postponeSettling(
	tx: Transaction,
	{ id }: ExecutionRow,
	waitMs: number,
): Promise<boolean> {
	const text = 'UPDATE executions SET settle_at = ? WHERE id = ? AND settle_at IS NOT NULL';
	return (await tx.run(text, now() + waitMs, id)) > 0;
}

/** Leaves it to a person. */
export function stopSettling(
	tx: Transaction,
	execution: ExecutionRow,
): Promise<ExecutionRow | undefined> {
	return changeRow(tx, 'executions', execution, { status: 'unknown' }, { settle_at: null });
}

export async function retrySettlingNow(tx: Transaction): Promise<void> {
	await tx.run('UPDATE executions SET settle_at = ? WHERE settle_at > ?', now(), now());
}

/** Keeps a refusal that nobody is there to be told of as a failed execution, which takes no key. */
export async function failUnstarted(
	tx: Transaction,
	gateway: Announcer,
	caller: Caller,
	action: HermesAction,
	basis: Basis,
	refusal: HermesError,
): Promise<ExecutionRow> {
	const unkeyed = { ...action, idempotency_key: undefined };
	const execution = won(await insertRunning(tx, caller, unkeyed, basis));
	return won(
		await finishExecution(tx, gateway, execution, { status: 'failed', error: refusal.toJSON() }),
	);
}

export async function removeExecution(tx: Transaction, id: string): Promise<void> {
	await forgetTurns(tx, id);
	await retireKeys(tx, id);
	await tx.run('DELETE FROM executions WHERE id = ?', id);
}
