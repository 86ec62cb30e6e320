import type { Reader, Transaction } from '../platform/database/database';
import { findOldClosedApprovals } from '../records/approvals/read';
import { removeApproval, removeApprovalsSpentOn } from '../records/approvals/upkeep';
import { findEmptyBatches, removeBatch } from '../records/batches';
import { surelyOlderThan } from '../records/clockJumps';
import { findOldExecutions } from '../records/executions/read';
import { removeExecution } from '../records/executions/transitions';
import { findOldUsage, refundLimits } from '../records/limitUsage';
import { REMOVED_AT_ONCE } from '../records/pages';
import type { Gateway } from './gateway';
import { readPast, unreadIndexes } from './policy/readPast';

/** One kind of old record. `find` reads a range of an index. */
type Sweep = {
	find(reader: Reader): Promise<Array<{ id: string }>>;
	remove(tx: Transaction, id: string): Promise<void>;
};

/** An execution goes with the approvals it spent, since each of those answers with its result. */
async function removeWithApprovals(tx: Transaction, id: string): Promise<void> {
	await removeApprovalsSpentOn(tx, id);
	await removeExecution(tx, id);
}

async function removeChunk(tx: Transaction, { find, remove }: Sweep): Promise<number> {
	const rows = await find(tx);
	for (const { id } of rows) await remove(tx, id);
	return rows.length;
}

/** Removes one chunk of each kind, and says whether there may be more. */
export async function removeOldRecords(gateway: Gateway): Promise<boolean> {
	const { db, config } = gateway;
	// A new rule has yet to read them.
	for (const index of unreadIndexes(gateway)) await readPast(gateway, index);
	const keptSince = (periods: number[]): Promise<number> =>
		db.transaction((tx) => surelyOlderThan(tx, Math.max(config.retention, ...periods)));
	const before = await keptSince(
		config.policy.repeats.map(({ within }) => within).filter(Number.isFinite),
	);
	const usedBefore = await keptSince(config.policy.limits.map(({ per }) => per));
	const sweeps: Sweep[] = [
		{
			find: (reader) => findOldExecutions(reader, 'completed', before),
			remove: removeWithApprovals,
		},
		{ find: (reader) => findOldExecutions(reader, 'failed', before), remove: removeWithApprovals },
		{ find: (reader) => findOldClosedApprovals(reader, before), remove: removeApproval },
		{ find: (reader) => findEmptyBatches(reader, before), remove: removeBatch },
		{ find: (reader) => findOldUsage(reader, usedBefore), remove: refundLimits },
	];
	let hasMore = false;
	for (const sweep of sweeps) {
		if ((await sweep.find(db)).length === 0) continue;
		if ((await db.transaction((tx) => removeChunk(tx, sweep))) === REMOVED_AT_ONCE) hasMore = true;
	}
	return hasMore;
}
