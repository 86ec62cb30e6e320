import { textOf, type JsonObject } from '../../../../core/json';
import type { Reader, Sql } from '../../store/database';
import { NEWS_FOR_MS } from './lists';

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

export async function markSeen(tx: Sql, who: string, events: JsonObject[]): Promise<void> {
	const now = Date.now();
	// Twice as long, since the plane's clock may differ.
	await tx.run('DELETE FROM eventforge_seen WHERE at < ?', now - 2 * NEWS_FOR_MS);
	const text = `INSERT INTO eventforge_seen (reader, event_id, at) VALUES (?, ?, ?)
		ON CONFLICT (reader, event_id) DO NOTHING`;
	for (const { id } of events) await tx.run(text, who, textOf(id), now);
}

export async function forgetSeen(tx: Sql, who: string): Promise<void> {
	await tx.run('DELETE FROM eventforge_seen WHERE reader = ?', who);
}
