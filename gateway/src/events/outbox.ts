import { first, insert, type Sql } from '../store/database';
import { newId } from '../store/ids';

export type Message = {
	id: string;
	/** A subscription's id, or for a nudge its URL. A queue is delivered in order. */
	queue: string;
	url: string;
	body: string;
	created_at: number;
	first_tried_at: number | null;
	/** Null while an earlier message of the queue waits. */
	due_at: number | null;
};

export async function enqueue(tx: Sql, queue: string, url: string, body: string): Promise<void> {
	const now = Date.now();
	const earlier = await first(tx, 'SELECT id FROM outbox WHERE queue = ? LIMIT 1', queue);
	const due_at = earlier ? null : now;
	await insert(tx, 'outbox', { id: newId('msg'), queue, url, body, created_at: now, due_at });
}

/** Removes a message, and lets the next of its queue go. */
export async function dequeue(tx: Sql, { id, queue }: Message): Promise<void> {
	if (!(await tx.run('DELETE FROM outbox WHERE id = ?', id))) return;
	const text =
		'UPDATE outbox SET due_at = ? WHERE id = (SELECT min(id) FROM outbox WHERE queue = ?)';
	await tx.run(text, Date.now(), queue);
}

export async function clearQueue(tx: Sql, queue: string): Promise<void> {
	await tx.run('DELETE FROM outbox WHERE queue = ?', queue);
}

/** Tells a waiting n8n execution to look again. It replaces an earlier nudge, and is due at once. */
export async function nudge(tx: Sql, url: string): Promise<void> {
	await clearQueue(tx, url);
	await enqueue(tx, url, url, '{}');
}

export function isNudge({ queue, url }: Message): boolean {
	return queue === url;
}
