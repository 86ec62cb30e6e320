import { type HermesAction, fingerprintOf } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { sha256, canonicalJson } from '../../../core/json';

/** One spelling, whether the key came in the header or in the body. */
export function storedKey(action: HermesAction): string | null {
	return action.idempotency_key ? headerSafe(action.idempotency_key) : null;
}

export function keyReused(): HermesError {
	const message =
		'This idempotency key was used for a different action. Give each action its own key.';
	return new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

export function contextHashOf({ context }: HermesAction): string | null {
	return context ? sha256(canonicalJson(context)) : null;
}

/** Throws if the record that has a request's key is for another action, or another context. */
export function sameAction<Row extends { fingerprint: string; action: string }>(
	row: Row | undefined,
	request: HermesAction,
): Row | undefined {
	if (!row || isSameRequest(row, request)) return row;
	throw keyReused();
}

export function isSameRequest(
	row: { fingerprint: string; action: string },
	request: HermesAction,
): boolean {
	return (
		row.fingerprint === fingerprintOf(request) &&
		contextHashOf(JSON.parse(row.action) as HermesAction) === contextHashOf(request)
	);
}
