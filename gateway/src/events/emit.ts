import { ALL_EVENTS, type EventType } from '../../../core/events';
import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import { remembered, type Sql } from '../store/database';
import { enqueue } from './outbox';
import { LIVE_SUBSCRIPTIONS, type Subscription } from './subscriptions';

const ENTITLED = `${LIVE_SUBSCRIPTIONS} AND (role = 'approver' OR (role = 'agent' AND owner = ?))`;

/** Call it in the transaction that makes the change. `data` is read only if someone subscribes. */
export async function emit(
	tx: Sql,
	gateway: Gateway,
	type: EventType,
	requester: string,
	data: () => JsonObject | Promise<JsonObject>,
): Promise<void> {
	const subscriptions = (await remembered<Subscription>(tx, ENTITLED, requester)).filter(
		({ events }) =>
			(JSON.parse(events) as string[]).some((wanted) => wanted === type || wanted === ALL_EVENTS),
	);
	if (subscriptions.length === 0) return;
	const body = JSON.stringify({ type, timestamp: new Date().toISOString(), data: await data() });
	for (const { id, url } of subscriptions) await enqueue(tx, id, url, body);
	gateway.wake();
}
