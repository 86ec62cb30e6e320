import { HermesError } from '../../../core/error';
import { backoffMs, type Pace } from '../../../core/retry';
import { now } from '../platform/clock';
import { won } from '../platform/database/database';
import { keepLease, type Lease } from '../platform/lease';
import type { Caller } from '../policy/caller';
import { findDueToSettle, findExecution, getExecution } from '../records/executions/read';
import {
	executedAction,
	type ExecutionOutcome,
	type ExecutionRow,
} from '../records/executions/row';
import {
	postponeSettling,
	resolveExecution,
	settleExecution,
} from '../records/executions/transitions';
import { takeLease } from '../records/leases';
import { isPaused } from '../records/pauses';
import { done, notDone } from '../services/outcome';
import type { Prepared } from '../services/service';
import type { Gateway } from './gateway';
import { attemptSteps } from './perform';

export type Resolution = { outcome: 'done' | 'not_done'; comment?: string };

const HOUR = 3_600_000;
const PACE: Pace = { shortestMs: 1000, share: 1 / 4, longestMs: HOUR };
/** Providers keep an idempotency key for a day. After that a repeat would be a second call. */
const OLDEST_MS = 20 * HOUR;

async function askProvider(
	gateway: Gateway,
	execution: ExecutionRow,
	lease: Lease,
): Promise<ExecutionOutcome | undefined> {
	if (now() - execution.created_at >= OLDEST_MS) return undefined;
	const prepare = async (): Promise<Prepared | undefined> =>
		gateway.handlers.get(execution.route)?.prepare(executedAction(execution).data);
	// The config may have changed so that the action can no longer be prepared.
	const prepared = await prepare().catch(() => undefined);
	return (
		prepared?.settle && attemptSteps(gateway, { execution, prepared }, lease, [prepared.settle])
	);
}

async function settleOne(gateway: Gateway, id: string): Promise<void> {
	const { db } = gateway;
	const taken = await db.transaction(async (tx) => {
		const grant = await takeLease(tx, 'settle', id);
		// Read under the lease, since its last holder may have just finished with it.
		const execution = grant && (await findExecution(tx, id));
		if (grant && execution && (execution.settle_at ?? Infinity) <= now())
			return { grant, execution };
		await grant?.release(tx);
		return undefined;
	});
	if (!taken) return;
	const { grant, execution } = taken;
	const lease = keepLease(db, grant);
	const outcome = await askProvider(gateway, execution, lease).finally(lease.end);
	await db.transaction(async (tx) => {
		if (!(await grant.release(tx))) return;
		const age = now() - execution.created_at;
		if (outcome && outcome.status !== 'unknown')
			await settleExecution(tx, gateway, execution, outcome);
		else
			await postponeSettling(
				tx,
				execution,
				outcome && age < HOUR ? backoffMs(PACE, age) : undefined,
			);
	});
	gateway.wake();
}

/** Asks providers about unknown outcomes, for an hour. What is left goes to a person. */
export async function settleUnknown(gateway: Gateway): Promise<void> {
	const due = await findDueToSettle(gateway.db);
	if (due.length === 0 || (await isPaused(gateway.db))) return;
	await Promise.all(due.map(({ id }) => settleOne(gateway, id)));
}

/** A person's word on an unknown outcome. "Not done" frees the key, and runs nothing. */
export function resolveUnknown(
	gateway: Gateway,
	approver: Caller,
	id: string,
	{ outcome, comment }: Resolution,
): Promise<ExecutionRow> {
	return gateway.db.transaction(async (tx) => {
		const execution = await getExecution(tx, approver, id);
		if (execution.status !== 'unknown') {
			throw new HermesError(
				'ALREADY_DECIDED',
				`This execution is ${execution.status}, not unknown.`,
			);
		}
		if (execution.settle_at !== null) {
			throw new HermesError(
				'REQUEST_IN_PROGRESS',
				'The gateway is still asking the provider about it.',
			);
		}
		const word = { marked_by: approver.name, comment: comment?.trim() || null };
		const found =
			outcome === 'done'
				? done(word)
				: notDone('MARKED_NOT_DONE', `${approver.name} found that it was not done.`, word);
		return won(await resolveExecution(tx, gateway, execution, found, approver.name));
	});
}
