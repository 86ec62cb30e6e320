import { first, type Sql } from '../store/database';
import { nudge } from './outbox';

/** Notes that the execution behind `url` sleeps until the record has an outcome. */
export async function addWaiter(tx: Sql, recordId: string, url: string): Promise<void> {
	await tx.run(
		'INSERT INTO waits (record_id, url) VALUES (?, ?) ON CONFLICT DO NOTHING',
		recordId,
		url,
	);
}

/** The record has an outcome: nudges each execution that now waits for nothing else. */
export async function wakeWaiters(tx: Sql, recordId: string): Promise<void> {
	const waiters = await tx.all<{ url: string }>(
		'DELETE FROM waits WHERE record_id = ? RETURNING url',
		recordId,
	);
	for (const { url } of waiters) {
		if (!(await first(tx, 'SELECT url FROM waits WHERE url = ? LIMIT 1', url)))
			await nudge(tx, url);
	}
}
