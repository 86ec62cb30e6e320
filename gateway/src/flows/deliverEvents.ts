import type { Json } from '../../../core/json';
import { backoffMs, type Pace } from '../../../core/retry';
import { callbackRefusal } from '../platform/callbacks';
import { now } from '../platform/clock';
import { callHttp, isOk, N8N_STARTING } from '../platform/http';
import { keepLease, type Lease } from '../platform/lease';
import { logFailure } from '../platform/log';
import { signedHeaders } from '../platform/signature';
import { takeLease, type TakenLease } from '../records/leases';
import {
	dequeue,
	findDueMessage,
	findDueUrls,
	isNudge,
	postponeMessage,
	type OutboxMessage,
} from '../records/outbox';
import { findLiveSubscription } from '../records/subscriptions';
import type { Gateway } from './gateway';

export const DELIVERY_PACE: Pace = { shortestMs: 250, share: 1 / 10, longestMs: 10 * 60_000 };
const GIVE_UP_AFTER_MS = 7 * 24 * 3_600_000;
const SEND_TIMEOUT_MS = 15_000;

/** One attempt. Gives the reason if the message did not arrive, in words that are safe to log. */
async function send(
	gateway: Gateway,
	message: OutboxMessage,
	lease: Lease,
): Promise<string | undefined> {
	const { id, queue, url } = message;
	const refusal = callbackRefusal(gateway, url);
	if (refusal) return refusal.message;
	const body = JSON.parse(message.body) as Json;
	let headers = {};
	if (!isNudge(message)) {
		const subscription = await findLiveSubscription(gateway.db, queue);
		if (!subscription) return 'The subscriber has no valid key.';
		headers = signedHeaders(subscription.secret, id, body);
	}
	await lease.confirm();
	const answer = await callHttp({ method: 'POST', url, headers, body, timeoutMs: SEND_TIMEOUT_MS });
	if (!isOk(answer)) return answer.status ? `HTTP ${answer.status}` : answer.cause;
	return answer.body === N8N_STARTING ? N8N_STARTING : undefined;
}

/** Delivers one message. The URL is leased, so that no other attempt goes there meanwhile. */
async function deliverTo(gateway: Gateway, url: string, grant: TakenLease): Promise<void> {
	const { db, log } = gateway;
	// Read under the lease, since its last holder may have just delivered it.
	const message = await findDueMessage(db, url);
	if (!message) return void (await db.transaction(grant.release));
	const firstTriedAt = Math.min(message.first_tried_at ?? Infinity, now());
	const lease = keepLease(db, grant);
	const cause = await send(gateway, message, lease).finally(lease.end);
	const willRetry = cause && now() - message.created_at < GIVE_UP_AFTER_MS;
	await db.transaction(async (tx) => {
		if (!(await grant.release(tx))) return;
		const waitMs = backoffMs(DELIVERY_PACE, now() - firstTriedAt);
		await (willRetry ? postponeMessage(tx, message, firstTriedAt, waitMs) : dequeue(tx, message));
	});
	gateway.wake();
	if (!cause) return;
	// Only the host: a resume URL holds a token.
	const facts = { id: message.id, host: URL.parse(url)?.host, cause };
	if (!willRetry) log.error(facts, 'A delivery was given up');
	else if (!message.first_tried_at) log.warn(facts, 'A delivery will be retried');
}

export async function deliverEvents(gateway: Gateway): Promise<void> {
	const starts = (await findDueUrls(gateway.db)).map(async (url) => {
		const grant = await gateway.db.transaction((tx) => takeLease(tx, 'delivery', url));
		// Not awaited, so that a slow receiver holds up no other.
		if (grant)
			deliverTo(gateway, url, grant).catch((error: unknown) =>
				logFailure(gateway, error, {}, 'A delivery failed in the gateway'),
			);
	});
	await Promise.all(starts);
}
