import { randomBytes } from 'node:crypto';
import { HermesError } from '../../../core/error';
import { ALL_EVENTS, type EventType } from '../../../core/events';
import { sha256, textOf, type JsonObject } from '../../../core/json';
import { isoTime, now } from '../platform/clock';
import { first, remember, won, type Reader, type Transaction } from '../platform/database/database';
import { newId } from '../platform/ids';
import { covers } from '../policy/proposal';
import { environmentOfOwner, ownerOf, plainName, type Caller, type Role } from '../policy/caller';
import { KEY_OWNER } from './keys';
import { clearQueue } from './outbox';
import { changeRow, insertRow } from './rows';

export type Subscription = {
	id: string;
	owner: string;
	role: Role;
	url: string;
	/** A JSON list of types. */
	events: string;
	secret: string;
	/** As JSON: a claim's `ClaimDetails`, or the `routes` that events are kept to and an `ends_at`. */
	details: string | null;
	created_at: number;
};

/** What a workflow says about the routes that it performs. */
export type ClaimDetails = {
	description?: string;
	schema?: JsonObject;
	read_only?: boolean;
	needs_approval?: boolean;
};

export function detailsOf({ details }: Subscription): JsonObject {
	return JSON.parse(details ?? '{}') as JsonObject;
}

function hears(subscription: Subscription, type: EventType, route: string | undefined): boolean {
	const types = JSON.parse(subscription.events) as string[];
	const { routes } = detailsOf(subscription) as { routes?: string[] };
	const isOnRoute = !routes || route === undefined || covers(routes, route);
	return isOnRoute && (types.includes(type) || types.includes(ALL_EVENTS));
}

/** A claim is a worker's subscription, with route patterns in place of event types. */
export type Claim = Subscription & { patterns: string[]; environment: string };

/** A subscription hears nothing while its owner has no valid key. */
const LIVE = `SELECT * FROM subscriptions s WHERE EXISTS (
	SELECT 1 FROM api_keys k WHERE ${KEY_OWNER} = s.owner AND k.role = s.role AND k.revoked_at IS NULL)`;
const OWNED = 'SELECT * FROM subscriptions WHERE owner = ? AND role = ?';
const MOST_FOR_ONE_OWNER = 100;

/** In place of the requester, for an event that belongs to none. */
export function everyoneIn(environment: string): string {
	return ownerOf({ name: '', environment });
}

export function findLiveSubscription(
	reader: Reader,
	id: string,
): Promise<Subscription | undefined> {
	return first<Subscription>(reader, `${LIVE} AND id = ?`, id);
}

export async function subscribersTo(
	reader: Reader,
	type: EventType,
	requester: string,
	route?: string,
): Promise<Subscription[]> {
	const entitled = await remember(reader, `subscribers ${requester}`, async () => {
		const found = await (plainName(requester)
			? reader.all<Subscription>(
					`${LIVE} AND (role = 'approver' OR (role = 'agent' AND owner = ?))`,
					requester,
				)
			: reader.all<Subscription>(`${LIVE} AND role IN ('approver', 'agent')`));
		return found.filter(({ owner }) => environmentOfOwner(owner) === environmentOfOwner(requester));
	});
	return entitled.filter((subscription) => hears(subscription, type, route));
}

/** Newest first. */
export function liveClaims(reader: Reader): Promise<Claim[]> {
	return remember(reader, 'claims', async () => {
		const rows = await reader.all<Subscription>(`${LIVE} AND role = 'worker' ORDER BY id DESC`);
		return rows.map((row) => ({
			...row,
			patterns: JSON.parse(row.events) as string[],
			environment: environmentOfOwner(row.owner),
		}));
	});
}

/** Subscribing to a URL again changes its events, and keeps its id, secret and waiting messages. */
export async function addSubscription(
	tx: Transaction,
	caller: Caller,
	url: string,
	types: string[],
	given: JsonObject,
): Promise<Subscription> {
	const [owner, { role }] = [ownerOf(caller), caller];
	const events = JSON.stringify([...new Set(types)]);
	const details = JSON.stringify(given) === '{}' ? null : JSON.stringify(given);
	await tx.lock(`subscriptions ${owner}`);
	tx.remembered.clear();
	const owned = await tx.all<Subscription>(OWNED, owner, role);
	const existing = owned.find((subscription) => subscription.url === url);
	if (existing) return won(await changeRow(tx, 'subscriptions', existing, {}, { events, details }));
	if (owned.length >= MOST_FOR_ONE_OWNER) {
		const message = `"${plainName(owner)}" already has ${MOST_FOR_ONE_OWNER} subscriptions, which is the limit. Delete one first.`;
		throw new HermesError('TOO_MANY_SUBSCRIPTIONS', message);
	}
	const secret = `whsec_${randomBytes(32).toString('base64')}`;
	const row = {
		id: newId('sub'),
		owner,
		role,
		url,
		events,
		secret,
		details,
		created_at: now(),
	};
	return won(await insertRow(tx, 'subscriptions', row));
}

export async function getSubscription(
	reader: Reader,
	caller: Caller,
	id: string,
): Promise<Subscription> {
	const row = await first<Subscription>(
		reader,
		`${OWNED} AND id = ?`,
		ownerOf(caller),
		caller.role,
		id,
	);
	if (row) return row;
	throw new HermesError('NOT_FOUND', `There is no "${id}" among your subscriptions.`);
}

/** For a workflow whose key has changed. It proves that it has the secret without sending it. */
export async function getSubscriptionByProof(
	reader: Reader,
	id: string,
	proof: string,
): Promise<Subscription> {
	const row = await first<Subscription>(reader, 'SELECT * FROM subscriptions WHERE id = ?', id);
	// Hashed once more, so that the time of the comparison tells nothing.
	if (row && sha256(sha256(row.secret)) === sha256(proof)) return row;
	throw new HermesError('NOT_FOUND', 'There is no subscription with that id and secret.');
}

export async function removeSubscription(
	tx: Transaction,
	subscription: Subscription,
): Promise<Subscription> {
	await tx.run('DELETE FROM subscriptions WHERE id = ?', subscription.id);
	tx.remembered.clear();
	await clearQueue(tx, subscription.id);
	return subscription;
}

/** Takes a route out of the owner's claims. A claim with no route left is removed. */
export async function dropClaimed(tx: Transaction, owner: string, pattern: string): Promise<void> {
	await tx.lock(`subscriptions ${owner}`);
	tx.remembered.clear();
	for (const claim of await tx.all<Subscription>(OWNED, owner, 'worker')) {
		const left = (JSON.parse(claim.events) as string[]).filter((one) => one !== pattern);
		if (left.length === 0) await removeSubscription(tx, claim);
		else await changeRow(tx, 'subscriptions', claim, {}, { events: JSON.stringify(left) });
	}
}

/** It hears events until then. Subscribing to its URL again replaces the details, and so keeps it. */
export async function endSubscriptionAt(
	tx: Transaction,
	subscription: Subscription,
	at: number,
): Promise<Subscription> {
	const details = JSON.stringify({ ...detailsOf(subscription), ends_at: isoTime(at) });
	return won(await changeRow(tx, 'subscriptions', subscription, {}, { details }));
}

export async function findEndedSubscriptions(reader: Reader): Promise<Subscription[]> {
	const text = `SELECT * FROM subscriptions WHERE role <> 'worker' AND details LIKE '%"ends_at"%'`;
	const rows = await reader.all<Subscription>(text);
	return rows.filter((row) => Date.parse(textOf(detailsOf(row).ends_at)) <= now());
}

/** Does nothing if its owner has just subscribed again. */
export async function removeEndedSubscription(
	tx: Transaction,
	{ id, details }: Subscription,
): Promise<void> {
	if (!(await tx.run('DELETE FROM subscriptions WHERE id = ? AND details = ?', id, details)))
		return;
	tx.remembered.clear();
	await clearQueue(tx, id);
}
