import { ALL_EVENTS, type EventType } from '../../../core/events';
import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import { remembered, type Reader, type Sql } from '../store/database';
import { enqueue } from './outbox';
import { LIVE_SUBSCRIPTIONS, type Subscription } from './subscriptions';

const ENTITLED = `${LIVE_SUBSCRIPTIONS} AND (role = 'approver' OR (role = 'agent' AND owner = ?))`;
const OPEN_TO_ALL = `${LIVE_SUBSCRIPTIONS} AND role IN ('approver', 'agent')`;

/** In place of the requester, for an event that belongs to none. */
export const EVERYONE = undefined;

export async function subscribersTo(
	reader: Reader,
	type: EventType,
	requester: string | typeof EVERYONE,
): Promise<Subscription[]> {
	const entitled = requester === EVERYONE ? OPEN_TO_ALL : ENTITLED;
	return (await remembered<Subscription>(reader, entitled, requester)).filter(({ events }) =>
		(JSON.parse(events) as string[]).some((wanted) => wanted === type || wanted === ALL_EVENTS),
	);
}

/** Call it in the transaction that makes the change. `data` is read only if someone subscribes. */
export async function emit(
	tx: Sql,
	gateway: Gateway,
	type: EventType,
	requester: string | typeof EVERYONE,
	data: () => JsonObject | Promise<JsonObject>,
): Promise<void> {
	const subscriptions = await subscribersTo(tx, type, requester);
	if (subscriptions.length === 0) return;
	const body = JSON.stringify({ type, timestamp: new Date().toISOString(), data: await data() });
	for (const { id, url } of subscriptions) await enqueue(tx, id, url, body);
	gateway.wake();
}
