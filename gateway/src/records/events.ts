import type { EventType } from '../../../core/events';
import type { JsonObject } from '../../../core/json';
import { currentDate } from '../platform/clock';
import type { Transaction } from '../platform/database/database';
import { enqueueAll } from './outbox';
import { subscribersTo } from './subscriptions';

export type Waker = {
	/** Runs the background jobs now. Does nothing outside `serve`. */
	wake(): void;
};

/** Call it in the transaction that makes the change. `data` is read only if someone subscribes. */
export async function emit(
	tx: Transaction,
	gateway: Waker,
	type: EventType,
	requester: string,
	data: () => JsonObject | Promise<JsonObject>,
	route?: string,
): Promise<void> {
	const subscriptions = await subscribersTo(tx, type, requester, route);
	if (subscriptions.length === 0) return;
	const body = JSON.stringify({ type, timestamp: currentDate().toISOString(), data: await data() });
	// Last, since every action with this subscriber needs its queue.
	for (const { id, url } of subscriptions) tx.beforeCommit(enqueueAll, { queue: id, url, body });
	gateway.wake();
}
