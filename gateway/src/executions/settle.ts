import { HermesError } from '../../../core/error';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { pausedSince } from '../policy/pause';
import { done, notDone, type Prepared } from '../services/service';
import { update, type Sql } from '../store/database';
import { attemptSteps } from './perform';
import { executedAction, getExecution, recordOutcome, type ExecutionRow } from './record';

export type Resolution = { outcome: 'done' | 'not_done'; comment?: string };

const DUE = 'SELECT * FROM executions WHERE settle_at <= ? ORDER BY settle_at LIMIT 32';
const HOUR = 3_600_000;
/** Longer than any try, so it runs out only if its gateway has died. */
const LEASE_MS = 120_000;
/** Providers keep an idempotency key for a day. After that a repeat would be a second call. */
const OLDEST_MS = 20 * HOUR;

async function claim(tx: Sql): Promise<ExecutionRow[]> {
	const due = await tx.all<ExecutionRow>(DUE, Date.now());
	for (const execution of due)
		await update(tx, 'executions', execution, { settle_at: Date.now() + LEASE_MS });
	return due;
}

async function settleOne(gateway: Gateway, execution: ExecutionRow): Promise<void> {
	const age = Date.now() - execution.created_at;
	const prepare = async (): Promise<Prepared | undefined> =>
		gateway.operations.get(execution.route)?.prepare(executedAction(execution).data);
	// The config may have changed so that the action can no longer be prepared.
	const prepared = age < OLDEST_MS ? await prepare().catch(() => undefined) : undefined;
	const outcome =
		prepared?.settle && (await attemptSteps(gateway, { execution, prepared }, [prepared.settle]));
	await gateway.db.transaction((tx) => {
		if (outcome && outcome.status !== 'unknown')
			return recordOutcome(tx, gateway, execution, outcome);
		const settle_at =
			outcome && age < HOUR ? Date.now() + Math.max(1000, Math.round(age / 4)) : null;
		return update(tx, 'executions', execution, { settle_at });
	});
}

/** Asks providers about unknown outcomes, for an hour. What is left goes to a person. */
export async function settleUnknown(gateway: Gateway): Promise<void> {
	if ((await gateway.db.all(DUE, Date.now())).length === 0) return;
	if (await pausedSince(gateway.db)) return;
	const claimed = await gateway.db.transaction(claim);
	await Promise.all(claimed.map((execution) => settleOne(gateway, execution)));
	gateway.wake();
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
		return recordOutcome(tx, gateway, execution, found, approver.name);
	});
}
