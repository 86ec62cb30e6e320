import type { HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';

/** One spelling, whether the key came in the header or in the body. */
export function storedKey(action: HermesAction): string | null {
	return action.idempotency_key ? headerSafe(action.idempotency_key) : null;
}

export function keyReused(): HermesError {
	const message =
		'This idempotency key was used for a different action. Give each action its own key.';
	return new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

/** Throws if the record that has a request's key is for another action. */
export function sameAction<Row extends { fingerprint: string }>(
	row: Row | undefined,
	fingerprint: string,
): Row | undefined {
	if (!row || row.fingerprint === fingerprint) return row;
	throw keyReused();
}
