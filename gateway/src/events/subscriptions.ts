import { randomBytes } from 'node:crypto';
import { HermesError } from '../../../core/error';
import type { Gateway } from '../gateway';
import type { Caller, Role } from '../keys/keys';
import { first, insert, update, type Reader } from '../store/database';
import { newId } from '../store/ids';
import { checkCallbackUrl } from './callbacks';
import { clearQueue } from './outbox';

export type Subscription = {
	id: string;
	owner: string;
	role: Role;
	url: string;
	/** A JSON list of types. */
	events: string;
	secret: string;
	created_at: number;
};

/** A subscription hears nothing while its owner has no valid key. */
export const LIVE_SUBSCRIPTIONS = `SELECT * FROM subscriptions s WHERE EXISTS (
	SELECT 1 FROM api_keys k WHERE k.name = s.owner AND k.role = s.role AND k.revoked_at IS NULL)`;

const OWNED = 'SELECT * FROM subscriptions WHERE owner = ? AND role = ?';
const MOST_FOR_ONE_OWNER = 100;

/** Subscribing to a URL again changes its events, and keeps its id, secret and waiting messages. */
export function subscribe(
	gateway: Gateway,
	{ name, role }: Caller,
	address: string,
	types: string[],
): Promise<Subscription> {
	checkCallbackUrl(gateway, address);
	const url = new URL(address).href;
	const events = JSON.stringify([...new Set(types)]);
	return gateway.db.transaction(async (tx) => {
		const owned = await tx.all<Subscription>(OWNED, name, role);
		const existing = owned.find((subscription) => subscription.url === url);
		if (existing) return update(tx, 'subscriptions', existing, { events });
		if (owned.length >= MOST_FOR_ONE_OWNER) {
			const message = `"${name}" already has ${MOST_FOR_ONE_OWNER} subscriptions, which is the limit. Delete one first.`;
			throw new HermesError('TOO_MANY_SUBSCRIPTIONS', message);
		}
		const secret = `whsec_${randomBytes(32).toString('base64')}`;
		const row = {
			id: newId('sub'),
			owner: name,
			role,
			url,
			events,
			secret,
			created_at: Date.now(),
		};
		await insert(tx, 'subscriptions', row);
		return row;
	});
}

export async function getSubscription(
	reader: Reader,
	{ name, role }: Caller,
	id: string,
): Promise<Subscription> {
	const row = await first<Subscription>(reader, `${OWNED} AND id = ?`, name, role, id);
	if (row) return row;
	throw new HermesError('NOT_FOUND', `There is no "${id}" among your subscriptions.`);
}

export function unsubscribe(gateway: Gateway, caller: Caller, id: string): Promise<Subscription> {
	return gateway.db.transaction(async (tx) => {
		const subscription = await getSubscription(tx, caller, id);
		await tx.run('DELETE FROM subscriptions WHERE id = ?', id);
		await clearQueue(tx, id);
		return subscription;
	});
}
