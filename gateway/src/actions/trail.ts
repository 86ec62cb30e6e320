import { routeOf, type HermesAction } from '../../../core/action';
import type { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import { audit } from '../audit/log';
import type { Gateway } from '../gateway';
import { environmentOf, type Caller } from '../keys/keys';
import { judge } from '../policy/judge';
import type { Sql } from '../store/database';

/** Writes a request to the audit trail, with what `policy replay` needs to judge it again. */
export async function auditRequest(
	tx: Sql,
	type: string,
	caller: Caller,
	action: HermesAction,
	facts: JsonObject,
	recordId?: string,
): Promise<void> {
	await audit(tx, {
		type,
		actor: caller.name,
		requester: caller.name,
		route: routeOf(action),
		correlation_id: action.correlation_id,
		record_id: recordId,
		facts: { ...facts, environment: environmentOf(caller) },
		payload: action,
	});
}

export function auditRefusal(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	{ code, details }: HermesError,
): Promise<void> {
	const { effect, rule } = judge(
		gateway,
		caller,
		action,
		String(details.rule).startsWith('unlisted:'),
	);
	return auditRequest(tx, 'action.refused', caller, action, {
		code,
		effect,
		rule: details.rule ?? rule,
	});
}
