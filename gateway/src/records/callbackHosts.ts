// The hosts that the gateway refused to call, and those that an admin has allowed. Each is a host:port.
import { HermesError } from '../../../core/error';
import { allowableHost } from '../platform/callbacks';
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { audit } from './audit/entries';
import { insertRow, insertRows } from './rows';

const MOST_FOR_ONE_KEY = 3;
const SHOWN_FOR_MS = 7 * 86_400_000;

type RefusedHost = { requester: string; host: string; refused_at: number };
type PageHost = { host: string; allowed_by: string; allowed_at: number };

/** Keeps only a key's latest few, so that no key can flood the list or push out another's. */
export async function noteRefusedHost(
	tx: Transaction,
	caller: Caller,
	address: string,
): Promise<void> {
	const [host, requester] = [allowableHost(address, caller), caller.name];
	if (!host) return;
	await tx.lock(`refused hosts of ${requester}`);
	const upsert = 'ON CONFLICT (requester, host) DO UPDATE SET refused_at = excluded.refused_at';
	await insertRows(tx, 'refused_hosts', [{ requester, host, refused_at: now() }], upsert);
	const text = `DELETE FROM refused_hosts WHERE requester = ? AND host NOT IN (
		SELECT host FROM refused_hosts WHERE requester = ? ORDER BY refused_at DESC LIMIT ${MOST_FOR_ONE_KEY})`;
	await tx.run(text, requester, requester);
}

export function listRefusedHosts(reader: Reader): Promise<RefusedHost[]> {
	const text = 'SELECT * FROM refused_hosts WHERE refused_at > ? ORDER BY refused_at DESC';
	return reader.all<RefusedHost>(text, now() - SHOWN_FOR_MS);
}

export function listPageHosts(reader: Reader): Promise<PageHost[]> {
	return reader.all<PageHost>('SELECT * FROM allowed_hosts ORDER BY host');
}

export async function allowHost(tx: Transaction, host: string, actor: string): Promise<void> {
	if (!(await first(tx, 'SELECT host FROM refused_hosts WHERE host = ?', host)))
		throw new HermesError('BAD_REQUEST', 'That host is not among those that were refused lately.');
	if (await insertRow(tx, 'allowed_hosts', { host, allowed_by: actor, allowed_at: now() }))
		audit(tx, { type: 'callback_host.allowed', actor, facts: { host } });
}

export async function disallowHost(tx: Transaction, host: string, actor: string): Promise<void> {
	if ((await tx.run('DELETE FROM allowed_hosts WHERE host = ?', host)) > 0)
		audit(tx, { type: 'callback_host.removed', actor, facts: { host } });
}
