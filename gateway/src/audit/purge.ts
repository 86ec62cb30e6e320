import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Gateway } from '../gateway';
import { first, insert, type Database, type Reader, type Sql } from '../store/database';
import { isoTime } from '../store/ids';
import { audit } from './log';

export const PURGED = 'audit.purged';

const BATCH = 1000;
const INTERVAL_MS = 60_000;

let dueAt = 0;

/** The oldest entries that no purge has passed, as far as they were made before the time. */
async function nextBatch(reader: Reader, before: number): Promise<number[]> {
	const text = 'SELECT max(through_seq) AS seq FROM audit_purges';
	const done = await first<{ seq: number | null }>(reader, text);
	const rows = await reader.all<{ seq: number; at: number }>(
		`SELECT seq, at FROM audit_entries WHERE seq > ? ORDER BY seq LIMIT ${BATCH}`,
		done?.seq ?? 0,
	);
	const young = rows.findIndex(({ at }) => at >= before);
	return rows.slice(0, young < 0 ? BATCH : young).map(({ seq }) => seq);
}

async function purgeBatch(tx: Sql, actor: string, before: number): Promise<number> {
	const batch = await nextBatch(tx, before);
	const through = batch.at(-1);
	if (!through) return 0;
	const count = await tx.run(
		`UPDATE audit_entries SET payload = NULL, salt = NULL
		WHERE seq >= ? AND seq <= ? AND payload IS NOT NULL`,
		batch[0],
		through,
	);
	await tx.run('DELETE FROM audit_purges');
	await insert(tx, 'audit_purges', { through_seq: through });
	const facts = { through, count, before: isoTime(before) };
	if (count > 0) await audit(tx, { type: PURGED, actor, facts });
	return count;
}

/** Gives the number of payloads removed. In batches, so that actions never wait for long. */
export async function purgePayloads(db: Database, actor: string, age: number): Promise<number> {
	const before = Date.now() - age;
	let count = 0;
	while ((await nextBatch(db, before)).length > 0) {
		count += await db.transaction((tx) => purgeBatch(tx, actor, before));
		await letOthersRun();
	}
	return count;
}

export async function purgeOldPayloads({ db, config }: Gateway): Promise<void> {
	const age = config.audit.purge_payloads_after;
	if (!age || Date.now() < dueAt) return;
	dueAt = Date.now() + Math.min(age, INTERVAL_MS);
	await purgePayloads(db, 'gateway', age);
}
