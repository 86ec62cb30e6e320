import { textOf, type JsonObject } from '../../../core/json';
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { insertRow } from './rows';

/** An event older than this is no news, so who has seen it need not be kept. */
export const EVENT_FRESH_MS = 30 * 86_400_000;

/** `who` is a task's id, an agent's session or the trigger. */
export async function unseenBy(
	reader: Reader,
	who: string,
	events: JsonObject[],
): Promise<JsonObject[]> {
	const text = 'SELECT event_id FROM eventforge_seen WHERE reader = ?';
	const rows = await reader.all<{ event_id: string }>(text, who);
	const seen = new Set(rows.map(({ event_id }) => event_id));
	return events.filter(({ id }) => !seen.has(textOf(id)));
}

/** Gives those that had not been marked before, as another gateway may have done. */
export async function markSeen(
	tx: Transaction,
	who: string,
	events: JsonObject[],
): Promise<JsonObject[]> {
	// Twice as long, since the plane's clock may differ.
	await tx.run('DELETE FROM eventforge_seen WHERE at < ?', now() - 2 * EVENT_FRESH_MS);
	const marked: JsonObject[] = [];
	for (const event of events) {
		const row = { reader: who, event_id: textOf(event.id), at: now() };
		if (await insertRow(tx, 'eventforge_seen', row)) marked.push(event);
	}
	return marked;
}

export async function forgetSeen(tx: Transaction, who: string): Promise<void> {
	await tx.run('DELETE FROM eventforge_seen WHERE reader = ?', who);
}

/** When a gateway on this database first had the service. What came before is a backlog. */
export async function findWatchStart(reader: Reader): Promise<number | undefined> {
	return (await first<{ since: number }>(reader, 'SELECT since FROM eventforge_watch'))?.since;
}

/** Gives the start that now holds, which is an earlier gateway's if there was one. */
export async function startWatch(tx: Transaction, since: number): Promise<number> {
	await tx.lock('eventforge watch');
	const stored = await findWatchStart(tx);
	if (!stored) await insertRow(tx, 'eventforge_watch', { since });
	return stored ?? since;
}
