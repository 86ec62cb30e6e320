import type { Json } from '../../../../core/json';
import { backoffMs, type Pace } from '../../../../core/retry';
import { callbackRefusal } from '../../platform/callbacks';
import { now } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import { callHttp, isOk, N8N_STARTING } from '../../platform/http';
import { keepLease, type Lease } from '../../platform/lease';
import { logFailure } from '../../platform/log';
import { signedHeaders } from '../../platform/signature';
import { takeLease, type TakenLease } from '../../records/leases';
import type { Channel, Notice } from '../../records/notices';
import {
	dequeue,
	findDueMessage,
	findDueUrls,
	isNudge,
	postponeMessage,
	type OutboxMessage,
} from '../../records/outbox';
import { forgetFault, LOGIN_PACE, startRest, type Fault } from '../../records/rests';
import { findLiveSubscription } from '../../records/subscriptions';
import type { Gateway } from '../gateway';

export const DELIVERY_PACE: Pace = { shortestMs: 250, share: 1 / 10, longestMs: 10 * 60_000 };
/** Nothing tells the gateway when a bot has been invited, so it looks again soon. */
const ADDRESS_PACE: Pace = { shortestMs: 5000, share: 1 / 2, longestMs: 10 * 60_000 };
/** Each further try may show the notice once more. */
const IN_DOUBT_PACE: Pace = { shortestMs: 15_000, share: 3, longestMs: 6 * 3_600_000 };
const GIVE_UP_AFTER_MS = 7 * 24 * 3_600_000;
const SEND_TIMEOUT_MS = 15_000;

/** Why a message did not arrive. `cause` is safe to log. */
export type Undelivered = Fault & {
	/** Trying again cannot help. */
	isFinal?: boolean;
	mayHaveArrived?: boolean;
	/** What else the fault holds back, new notices included. */
	holds?: 'address' | 'channel';
	pace?: Pace;
};

/** `needless` says nothing of whether the channel works. */
type Delivery = 'sent' | 'needless' | Undelivered;

/** Takes a notice to one address of its channel. */
export type Courier = (
	gateway: Gateway,
	address: string,
	notice: Notice,
	lease: Lease,
) => Promise<Delivery>;
type Couriers = Record<Channel, Courier>;

async function post(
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

/** One attempt. */
async function send(
	gateway: Gateway,
	couriers: Couriers,
	message: OutboxMessage,
	lease: Lease,
): Promise<Delivery> {
	const [, channel, address] = /^(\w+):(.*)$/s.exec(message.url) ?? [];
	if (Object.hasOwn(couriers, channel))
		return couriers[channel as Channel](
			gateway,
			address,
			JSON.parse(message.body) as Notice,
			lease,
		);
	const cause = await post(gateway, message, lease);
	return cause ? { cause } : 'sent';
}

/** Starts or ends the rests of a notice's address and channel. */
async function noteHealth(tx: Transaction, url: string, delivery: Delivery): Promise<void> {
	const subjects = { channel: url.split(':')[0], address: url };
	if (delivery === 'sent')
		for (const subject of Object.values(subjects)) await forgetFault(tx, subject);
	if (typeof delivery === 'string' || !delivery.holds) return;
	const { holds, isLasting, pace = DELIVERY_PACE } = delivery;
	const lastingPace = holds === 'channel' ? LOGIN_PACE : ADDRESS_PACE;
	await startRest(tx, subjects[holds], isLasting ? lastingPace : pace, delivery);
}

/** Delivers one message. The URL is leased, so that no other attempt goes there meanwhile. */
async function deliverTo(
	gateway: Gateway,
	couriers: Couriers,
	url: string,
	grant: TakenLease,
): Promise<void> {
	const { db, log, config } = gateway;
	// Read under the lease, since its last holder may have just delivered it.
	const message = await findDueMessage(db, url);
	if (!message) return void (await db.transaction(grant.release));
	const firstTriedAt = Math.min(message.first_tried_at ?? Infinity, now());
	const lease = keepLease(db, grant);
	const delivery = await send(gateway, couriers, message, lease).finally(lease.end);
	const failure = typeof delivery === 'string' ? undefined : delivery;
	const willRetry = failure && !failure.isFinal && now() - message.created_at < GIVE_UP_AFTER_MS;
	await db.transaction(async (tx) => {
		if (!(await grant.release(tx))) return;
		const pace = failure?.mayHaveArrived ? IN_DOUBT_PACE : (failure?.pace ?? DELIVERY_PACE);
		const waitMs = backoffMs(pace, now() - firstTriedAt);
		// A fault of the config before a reload says nothing of the one after it.
		if (Object.hasOwn(couriers, url.split(':')[0]) && gateway.config === config)
			await noteHealth(tx, url, delivery);
		await (willRetry ? postponeMessage(tx, message, firstTriedAt, waitMs) : dequeue(tx, message));
	});
	gateway.wake();
	if (!failure) return;
	// Only the host: a resume URL holds a token.
	const fields = {
		id: message.id,
		host: URL.parse(url)?.host || url.split(':')[0],
		cause: failure.cause,
	};
	if (!willRetry) log.error(fields, 'A delivery was given up');
	else if (!message.first_tried_at) log.warn(fields, 'A delivery will be retried');
}

export async function deliverEvents(gateway: Gateway, couriers: Couriers): Promise<void> {
	const starts = (await findDueUrls(gateway.db)).map(async (url) => {
		const grant = await gateway.db.transaction((tx) => takeLease(tx, 'delivery', url));
		// Not awaited, so that a slow receiver holds up no other.
		if (grant)
			deliverTo(gateway, couriers, url, grant).catch((error: unknown) =>
				logFailure(gateway, error, {}, 'A delivery failed in the gateway'),
			);
	});
	await Promise.all(starts);
}
