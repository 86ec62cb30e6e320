import type { Gateway } from '../gateway';
import { insert, update, type Reader, type Sql } from '../store/database';
import { dequeue, type Message } from './outbox';
import { nextTry } from './retry';
import { send, SEND_TIMEOUT_MS } from './send';

// Longer than any attempt, so it runs out only if its gateway has died.
const LEASE_MS = SEND_TIMEOUT_MS + 3000;

function findDue(reader: Reader, now: number): Promise<Message[]> {
	const text = `SELECT * FROM outbox o WHERE due_at <= ? AND NOT EXISTS (
		SELECT 1 FROM outbox_leases l WHERE l.url = o.url AND l.expires_at > ?)
		ORDER BY due_at LIMIT 50`;
	return reader.all<Message>(text, now, now);
}

/** Leases each URL for one message, so that no other attempt goes there meanwhile. */
async function claim(tx: Sql, now: number): Promise<Message[]> {
	await tx.run('DELETE FROM outbox_leases WHERE expires_at <= ?', now);
	const claimed = new Map<string, Message>();
	for (const message of await findDue(tx, now)) {
		const { url, id } = message;
		if (claimed.has(url)) continue;
		claimed.set(url, message);
		await insert(tx, 'outbox_leases', { url, message_id: id, expires_at: now + LEASE_MS });
	}
	return [...claimed.values()];
}

async function attempt(gateway: Gateway, message: Message): Promise<void> {
	const { id, url, created_at } = message;
	const first_tried_at = message.first_tried_at ?? Date.now();
	const cause = await send(gateway, message);
	const due_at = cause ? nextTry(created_at, first_tried_at, Date.now()) : undefined;
	await gateway.db.transaction(async (tx) => {
		await tx.run('DELETE FROM outbox_leases WHERE url = ? AND message_id = ?', url, id);
		if (due_at) await update(tx, 'outbox', message, { first_tried_at, due_at });
		else await dequeue(tx, message);
	});
	gateway.wake();
	if (!cause) return;
	// Only the host: a resume URL holds a token.
	const facts = { id, host: URL.parse(url)?.host, cause };
	if (!due_at) gateway.log.error(facts, 'A delivery was given up');
	else if (!message.first_tried_at) gateway.log.warn(facts, 'A delivery will be retried');
}

export async function deliverDue(gateway: Gateway): Promise<void> {
	if ((await findDue(gateway.db, Date.now())).length === 0) return;
	for (const message of await gateway.db.transaction((tx) => claim(tx, Date.now()))) {
		// Not awaited, so that a slow receiver holds up no other.
		attempt(gateway, message).catch((err: unknown) =>
			gateway.log.error({ err }, 'A delivery failed in the gateway'),
		);
	}
}
