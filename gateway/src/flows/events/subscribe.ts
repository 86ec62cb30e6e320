import type { JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { Caller } from '../../policy/caller';
import {
	addSubscription,
	endSubscriptionAt,
	findEndedSubscriptions,
	getSubscription,
	getSubscriptionByProof,
	removeEndedSubscription,
	removeSubscription,
	type Subscription,
} from '../../records/subscriptions';
import type { Gateway } from '../gateway';
import { checkCallbackUrl } from './checkCallback';

const KEPT_FOR_MS = 10 * 60_000;

export async function subscribe(
	gateway: Gateway,
	caller: Caller,
	address: string,
	types: string[],
	details: JsonObject,
): Promise<Subscription> {
	await checkCallbackUrl(gateway, address, caller);
	return gateway.db.transaction((tx) =>
		addSubscription(tx, caller, new URL(address).href, types, details),
	);
}

export function unsubscribe({ db }: Gateway, caller: Caller, id: string): Promise<Subscription> {
	return db.transaction(async (tx) =>
		removeSubscription(tx, await getSubscription(tx, caller, id)),
	);
}

/** For a workflow that may be published again at once, and must miss no event in between. */
export function unsubscribeLater(
	{ db }: Gateway,
	caller: Caller,
	id: string,
): Promise<Subscription> {
	return db.transaction(async (tx) =>
		endSubscriptionAt(tx, await getSubscription(tx, caller, id), now() + KEPT_FOR_MS),
	);
}

export async function removeEndedSubscriptions({ db }: Gateway): Promise<void> {
	for (const ended of await findEndedSubscriptions(db))
		await db.transaction((tx) => removeEndedSubscription(tx, ended));
}

export async function releaseSubscription(
	{ db }: Gateway,
	id: string,
	proof: string,
): Promise<void> {
	const subscription = await getSubscriptionByProof(db, id, proof);
	await db.transaction((tx) => removeSubscription(tx, subscription));
}
