import { setImmediate } from 'node:timers/promises';
import { HermesError } from '../../../../core/error';
import { monotonic } from '../../platform/clock';
import type { Reader, Transaction } from '../../platform/database/database';
import { ownerOf, plainName, type Caller } from '../../policy/caller';
import { findApprover } from '../../records/approverTokens';
import { findKey, hasKeyNamed, markKeyUsed, type KeyRow } from '../../records/keys';
import { findPerson, markPersonSeen } from '../../records/people';
import type { Gateway } from '../gateway';

/** "Last used" is kept to this precision, so that it costs a busy key next to nothing. */
export const NOTED_EVERY_MS = 60_000;

const noted = new Map<string, number>();

/** Not awaited, and lost without harm if the database is away. */
export function noteUse(
	{ db }: Gateway,
	id: string,
	write: (tx: Transaction) => Promise<void>,
): void {
	if (monotonic() - (noted.get(id) ?? -Infinity) < NOTED_EVERY_MS) return;
	noted.set(id, monotonic());
	db.transaction(write).catch(() => undefined);
}

const asked = new Map<string, Promise<KeyRow | undefined>>();

/** Requests that arrive together share one read, which starts after all of them. */
function readKey({ db }: Gateway, secret: string): Promise<KeyRow | undefined> {
	const read =
		asked.get(secret) ?? setImmediate().then(() => (asked.delete(secret), findKey(db, secret)));
	asked.set(secret, read);
	return read;
}

export async function callerWithKey(gateway: Gateway, secret: string): Promise<Caller | undefined> {
	const key = await readKey(gateway, secret);
	if (!key) return undefined;
	noteUse(gateway, key.id, (tx) => markKeyUsed(tx, key.id));
	const { name, role, environment } = key;
	return { name: role === 'approver' ? name : ownerOf(key), role, environment };
}

/** Only a person who is signed in to the inbox can be an admin. No key ever is. */
export async function personWithSession(
	gateway: Gateway,
	token: string,
): Promise<{ caller: Caller; isAdmin: boolean } | undefined> {
	const caller = await findApprover(gateway.db, 'session', token);
	if (!caller) return undefined;
	noteUse(gateway, `person ${caller.name}`, (tx) => markPersonSeen(tx, caller.name));
	return { caller, isAdmin: (await findPerson(gateway.db, caller.name))?.is_admin === 1 };
}

/** For what the gateway does later on a requester's behalf, with no request to check the key of. */
export async function whyRevoked(reader: Reader, caller: Caller): Promise<HermesError | undefined> {
	if (await hasKeyNamed(reader, caller)) return undefined;
	const message = `The key of "${plainName(caller.name)}" has been revoked, so its request was not run.`;
	return new HermesError('FORBIDDEN', message, { rule: 'key: revoked' });
}
