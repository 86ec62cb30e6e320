import { first, type Transaction } from '../platform/database/database';
import { nudge } from './outbox';
import { insertRow } from './rows';

/**
 * Notes that the execution behind `url` sleeps until the record has an outcome. The caller then
 * reads the record again, since it may have just ended.
 */
export async function addWaiter(tx: Transaction, recordId: string, url: string): Promise<void> {
	await tx.lock(`waits ${recordId}`);
	await insertRow(tx, 'waits', { record_id: recordId, url });
}

/** The record has an outcome: nudges each execution that now waits for nothing else. */
export async function wakeWaiters(tx: Transaction, recordId: string): Promise<void> {
	await tx.lock(`waits ${recordId}`);
	const waiters = await tx.all<{ url: string }>(
		'DELETE FROM waits WHERE record_id = ? RETURNING url',
		recordId,
	);
	for (const { url } of waiters) {
		// Two records that end together would each leave the nudge to the other.
		await tx.lock(`waits ${url}`);
		if (!(await first(tx, 'SELECT url FROM waits WHERE url = ? LIMIT 1', url)))
			await nudge(tx, url);
	}
}

export async function forgetWaiters(tx: Transaction, recordId: string): Promise<void> {
	await tx.run('DELETE FROM waits WHERE record_id = ?', recordId);
}
