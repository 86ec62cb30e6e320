import type { JsonObject } from '../../../../core/json';
import { checkCallbackUrl } from '../../platform/callbacks';
import type { Caller } from '../../policy/caller';
import {
	addSubscription,
	getSubscription,
	getSubscriptionByProof,
	removeSubscription,
	type Subscription,
} from '../../records/subscriptions';
import type { Gateway } from '../gateway';

export function subscribe(
	gateway: Gateway,
	caller: Caller,
	address: string,
	types: string[],
	details: JsonObject,
): Promise<Subscription> {
	checkCallbackUrl(gateway, address, caller);
	return gateway.db.transaction((tx) =>
		addSubscription(tx, caller, new URL(address).href, types, details),
	);
}

export function unsubscribe({ db }: Gateway, caller: Caller, id: string): Promise<Subscription> {
	return db.transaction(async (tx) =>
		removeSubscription(tx, await getSubscription(tx, caller, id)),
	);
}

export async function releaseSubscription(
	{ db }: Gateway,
	id: string,
	proof: string,
): Promise<void> {
	const subscription = await getSubscriptionByProof(db, id, proof);
	await db.transaction((tx) => removeSubscription(tx, subscription));
}
