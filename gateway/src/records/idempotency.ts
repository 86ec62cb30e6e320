import type { HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { sha256, canonicalJson } from '../../../core/json';
import { dayInWords } from '../../../core/repeats';
import type { Content } from '../policy/content';
import { stateInWords } from '../policy/repeats';
import type { ApprovalRow } from './approvals/row';
import { firstResultOf, type ExecutionRow } from './executions/row';

/** One spelling, whether the key came in the header or in the body. */
export function storedKey(action: HermesAction): string | null {
	return action.idempotency_key ? headerSafe(action.idempotency_key) : null;
}

/** It must not advise another key, with which a model would do the same thing twice in other words. */
export function keyReused(first: ExecutionRow | ApprovalRow): HermesError {
	const hasRun = 'outcome' in first;
	const at = first.created_at;
	const state =
		hasRun && first.status !== 'failed'
			? stateInWords({ status: first.status, at })
			: `was asked for on ${dayInWords(at)}`;
	const message = `This idempotency key belongs to an action that ${state}, with other data. Nothing was done now. If this is that action in other words, do not send it again.`;
	return new HermesError(
		'IDEMPOTENCY_KEY_REUSED',
		message,
		firstResultOf(hasRun ? first : undefined),
	);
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
