import type { HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';
import type { Caller } from '../keys/keys';
import { first, type Reader } from '../store/database';

/** One spelling, whether the key came in the header or in the body. */
export function storedKey(action: HermesAction): string | null {
	return action.idempotency_key ? headerSafe(action.idempotency_key) : null;
}

export function keyReused(): HermesError {
	const message =
		'This idempotency key was used for a different action. Give each action its own key.';
	return new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

/** Approvals and executions each have their own keys, so one key can ask and then run. */
export async function findByKey<Row extends { fingerprint: string }>(
	reader: Reader,
	table: 'executions' | 'approvals',
	caller: Caller,
	action: HermesAction,
	fingerprint: string,
): Promise<Row | undefined> {
	const text = `SELECT * FROM ${table} WHERE requester = ? AND idempotency_key = ?`;
	const row = await first<Row>(reader, text, caller.name, storedKey(action));
	if (!row || row.fingerprint === fingerprint) return row;
	throw keyReused();
}
