import type { HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { sha256, canonicalJson } from '../../../core/json';
import type { Content } from '../policy/content';

/** One spelling, whether the key came in the header or in the body. */
export function storedKey(action: HermesAction): string | null {
	return action.idempotency_key ? headerSafe(action.idempotency_key) : null;
}

export function keyReused(): HermesError {
	const message =
		'This idempotency key was used for a different action. Give each action its own key.';
	return new HermesError('IDEMPOTENCY_KEY_REUSED', message);
}

/** What an approval is bound to, beside the route and the data. */
export function contextHashOf({ context, tool }: HermesAction): string | null {
	if (tool) return sha256(canonicalJson([context, tool.version]));
	return context ? sha256(canonicalJson(context)) : null;
}

/** Whether the record that has a request's key is for the same action, under the same context. */
export function isSameRequest(
	row: { fingerprint: string; action: string },
	{ fingerprint, action }: Content,
): boolean {
	return (
		row.fingerprint === fingerprint &&
		contextHashOf(JSON.parse(row.action) as HermesAction) === contextHashOf(action)
	);
}
