import { checkCallbackUrl } from '../platform/callbacks';
import type { Caller } from '../policy/caller';
import { addSubscription, removeSubscription, type Subscription } from '../records/subscriptions';
import type { Gateway } from './gateway';

/** `wanted` is event types, or for a worker's claim route patterns. */
export function subscribe(
	gateway: Gateway,
	caller: Caller,
	address: string,
	wanted: string[],
): Promise<Subscription> {
	checkCallbackUrl(gateway, address);
	return gateway.db.transaction((tx) => addSubscription(tx, caller, new URL(address).href, wanted));
}

export function unsubscribe({ db }: Gateway, caller: Caller, id: string): Promise<Subscription> {
	return db.transaction((tx) => removeSubscription(tx, caller, id));
}
