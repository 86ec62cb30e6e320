import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { newId } from '../platform/ids';
import { notLeased } from './leases';
import { endRests, NOT_RESTING } from './rests';
import { changeRow, insertRows } from './rows';

export type OutboxMessage = {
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

/** Without this lock, a message could be put behind one that is just leaving, and never come due. */
function lockQueue(tx: Transaction, queue: string): Promise<void> {
	return tx.lock(`queue ${queue}`);
}

type NewMessage = Pick<OutboxMessage, 'queue' | 'url' | 'body'>;

/** The queues are locked in one order, so that two commits cannot wait for each other. */
export async function enqueueAll(tx: Transaction, messages: NewMessage[]): Promise<void> {
	const queues = [...new Set(messages.map(({ queue }) => queue))].sort();
	await Promise.all(queues.map((queue) => lockQueue(tx, queue)));
	const earlier = await Promise.all(
		queues.map((queue) => first(tx, 'SELECT id FROM outbox WHERE queue = ? LIMIT 1', queue)),
	);
	const empty = new Set(queues.filter((_, index) => !earlier[index]));
	const rows = messages.map((message) => ({
		id: newId('msg'),
		...message,
		created_at: now(),
		due_at: empty.delete(message.queue) ? now() : null,
	}));
	await insertRows(tx, 'outbox', rows);
}

/** A message that says only "look again" need not wait twice. One that may be on its way does not count. */
export async function enqueueUnlessWaiting(
	tx: Transaction,
	queue: string,
	url: string,
	body: string,
): Promise<void> {
	await lockQueue(tx, queue);
	const text = 'SELECT id FROM outbox WHERE queue = ? AND due_at IS NULL AND body = ? LIMIT 1';
	if (!(await first(tx, text, queue, body))) await enqueueAll(tx, [{ queue, url, body }]);
}

/** The URLs that have a message due, and that nobody is delivering to. */
export async function findDueUrls(reader: Reader): Promise<string[]> {
	const text = `SELECT url FROM outbox WHERE due_at <= ? AND ${notLeased('delivery', 'outbox.url')}
		AND ${NOT_RESTING} ORDER BY due_at LIMIT 50`;
	return [...new Set((await reader.all<OutboxMessage>(text, now(), now())).map(({ url }) => url))];
}

export function findDueMessage(reader: Reader, url: string): Promise<OutboxMessage | undefined> {
	const text = `SELECT * FROM outbox WHERE due_at <= ? AND url = ? AND ${NOT_RESTING} ORDER BY due_at LIMIT 1`;
	return first<OutboxMessage>(reader, text, now(), url, now());
}

export async function postponeMessage(
	tx: Transaction,
	message: OutboxMessage,
	first_tried_at: number,
	waitMs: number,
): Promise<void> {
	await changeRow(tx, 'outbox', message, {}, { first_tried_at, due_at: now() + waitMs });
}

export async function retryMessagesNow(tx: Transaction): Promise<void> {
	await endRests(tx);
	await tx.run('UPDATE outbox SET due_at = ? WHERE due_at > ?', now(), now());
}

/** Removes a message, and lets the next of its queue go. */
export async function dequeue(tx: Transaction, { id, queue }: OutboxMessage): Promise<void> {
	await lockQueue(tx, queue);
	if (!(await tx.run('DELETE FROM outbox WHERE id = ?', id))) return;
	const text =
		'UPDATE outbox SET due_at = ? WHERE id = (SELECT min(id) FROM outbox WHERE queue = ?)';
	await tx.run(text, now(), queue);
}

export async function clearQueue(tx: Transaction, queue: string): Promise<void> {
	await lockQueue(tx, queue);
	await tx.run('DELETE FROM outbox WHERE queue = ?', queue);
}

/** Tells a waiting n8n execution to look again. It replaces an earlier nudge, and is due at once. */
export async function nudge(tx: Transaction, url: string): Promise<void> {
	await clearQueue(tx, url);
	await enqueueAll(tx, [{ queue: url, url, body: '{}' }]);
}

export function isNudge({ queue, url }: OutboxMessage): boolean {
	return queue === url;
}
