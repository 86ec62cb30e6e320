import type { Reader, Transaction } from '../platform/database/database';
import { audit } from './audit/entries';
import { KEY_OWNER } from './keys';
import { insertRow } from './rows';
import { dropClaimed } from './subscriptions';

/** A route or pattern that a worker has claimed. It outlasts the claim, which ends at every republishing. */
type HeldRoute = { owner: string; pattern: string };

export function listHeldRoutes(reader: Reader): Promise<Array<HeldRoute & { has_key: 0 | 1 }>> {
	return reader.all(`SELECT owner, pattern, CASE WHEN EXISTS (
			SELECT 1 FROM api_keys k WHERE ${KEY_OWNER} = owner AND role = 'worker' AND revoked_at IS NULL
		) THEN 1 ELSE 0 END AS has_key FROM held_routes ORDER BY pattern, owner`);
}

/** Whoever holds or frees a route takes this first. */
export function lockHeldRoutes(tx: Transaction): Promise<void> {
	return tx.lock('held routes');
}

export async function holdRoute(tx: Transaction, held: HeldRoute): Promise<void> {
	await insertRow(tx, 'held_routes', held);
}

/** The owner's workflows stop receiving the route, and any name may claim it. */
export async function freeRoute(
	tx: Transaction,
	{ owner, pattern }: HeldRoute,
	actor: string,
): Promise<void> {
	await lockHeldRoutes(tx);
	const text = 'DELETE FROM held_routes WHERE owner = ? AND pattern = ?';
	if ((await tx.run(text, owner, pattern)) === 0) return;
	await dropClaimed(tx, owner, pattern);
	audit(tx, { type: 'route.freed', actor, requester: owner, route: pattern });
}
