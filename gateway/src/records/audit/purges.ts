import { isoTime } from '../../platform/clock';
import { first, type Reader, type Transaction } from '../../platform/database/database';
import { forgetWords } from '../activity/build';
import { insertRow } from '../rows';
import { audit } from './entries';

export const PURGED = 'audit.purged';

const PURGED_AT_ONCE = 1000;

/** The oldest entries that no purge has passed, as far as they were made before the time. */
export async function nextToPurge(reader: Reader, before: number): Promise<number[]> {
	const text = 'SELECT max(through_seq) AS seq FROM audit_purges';
	const done = await first<{ seq: number | null }>(reader, text);
	const rows = await reader.all<{ seq: number; at: number }>(
		`SELECT seq, at FROM audit_entries WHERE seq > ? ORDER BY seq LIMIT ${PURGED_AT_ONCE}`,
		done?.seq ?? 0,
	);
	const young = rows.findIndex(({ at }) => at >= before);
	return rows.slice(0, young < 0 ? PURGED_AT_ONCE : young).map(({ seq }) => seq);
}

/** Gives the number of payloads removed. */
export async function purgeChunk(tx: Transaction, actor: string, before: number): Promise<number> {
	await tx.lock('purge');
	const chunk = await nextToPurge(tx, before);
	const through = chunk.at(-1);
	if (!through) return 0;
	const count = await tx.run(
		`UPDATE audit_entries SET payload = NULL, salt = NULL
		WHERE seq >= ? AND seq <= ? AND payload IS NOT NULL`,
		chunk[0],
		through,
	);
	await forgetWords(tx, chunk[0], through);
	await tx.run('DELETE FROM audit_purges');
	await insertRow(tx, 'audit_purges', { through_seq: through });
	const details = { through, count, before: isoTime(before) };
	if (count > 0) audit(tx, { type: PURGED, actor, facts: details });
	return count;
}
