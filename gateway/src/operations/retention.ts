import type { Gateway } from '../gateway';
import type { Reader, Sql } from '../store/database';
import { firstIdAt } from '../store/ids';

const BATCH = 100;
const INTERVAL_MS = 60_000;

/** One kind of old record. `find` reads a range of an index, and `remove` takes what it found. */
type Sweep = { find(reader: Reader): Promise<Array<{ id: string }>>; remove: string[] };

// An execution goes with the approvals it spent, since each of those answers with its result.
const REMOVE_EXECUTION = [
	'DELETE FROM waits WHERE record_id IN (SELECT id FROM approvals WHERE execution_id = ?)',
	'DELETE FROM approvals WHERE execution_id = ?',
	'DELETE FROM executions WHERE id = ?',
];
const REMOVE_APPROVAL = [
	'DELETE FROM waits WHERE record_id = ?',
	'DELETE FROM approvals WHERE id = ?',
];

function executions(status: string, before: number): Sweep {
	const text = `SELECT id FROM executions e WHERE status = ? AND id < ? AND finished_at < ?
		AND NOT EXISTS (SELECT 1 FROM approvals a WHERE a.execution_id = e.id AND a.decided_at >= ?)
		ORDER BY id LIMIT ${BATCH}`;
	return {
		find: (reader) => reader.all(text, status, firstIdAt('exe', before), before, before),
		remove: REMOVE_EXECUTION,
	};
}

/** Counted from the expiry, because until then a rejection holds its action back. */
function closedApprovals(before: number): Sweep {
	const text = `SELECT id FROM approvals WHERE execution_id IS NULL AND expires_at < ?
		AND (status IN ('rejected', 'expired') OR (status = 'approved' AND on_approval = 'report'))
		ORDER BY expires_at LIMIT ${BATCH}`;
	return { find: (reader) => reader.all(text, before), remove: REMOVE_APPROVAL };
}

function limitUsage(before: number): Sweep {
	const text = `SELECT execution_id AS id FROM limit_usage WHERE execution_id < ? AND at < ?
		ORDER BY execution_id LIMIT ${BATCH}`;
	return {
		find: (reader) => reader.all(text, firstIdAt('exe', before), before),
		remove: ['DELETE FROM limit_usage WHERE execution_id = ?'],
	};
}

async function removeBatch(tx: Sql, { find, remove }: Sweep): Promise<number> {
	const rows = await find(tx);
	for (const { id } of rows) for (const text of remove) await tx.run(text, id);
	return rows.length;
}

let dueAt = 0;

/** One batch of each kind at a time, so that neither actions nor a stop wait for long. */
export async function removeOldRecords(gateway: Gateway): Promise<void> {
	const { db, config } = gateway;
	const now = Date.now();
	if (now < dueAt) return;
	dueAt = now + INTERVAL_MS;
	const before = now - config.retention;
	const longest = Math.max(config.retention, ...config.policy.limits.map(({ per }) => per));
	for (const sweep of [
		executions('completed', before),
		executions('failed', before),
		closedApprovals(before),
		limitUsage(now - longest),
	]) {
		if ((await sweep.find(db)).length === 0) continue;
		if ((await db.transaction((tx) => removeBatch(tx, sweep))) === BATCH) dueAt = 0;
	}
	if (dueAt === 0) gateway.wake();
}
