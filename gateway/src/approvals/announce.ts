import { routeOf } from '../../../core/action';
import type { JsonObject } from '../../../core/json';
import { audit } from '../audit/log';
import { emit } from '../events/emit';
import { wakeWaiters } from '../events/waits';
import type { Gateway } from '../gateway';
import type { Sql } from '../store/database';
import { outcomeOf } from './outcome';
import { presentApproval } from './present';
import { requestedAction, type ApprovalRow } from './record';

/** Tells subscribers of a change, and whoever sleeps on the approval if it has now ended. */
export async function announce(
	tx: Sql,
	gateway: Gateway,
	type: 'approval.requested' | 'approval.decided' | 'approval.expired',
	approval: ApprovalRow,
): Promise<void> {
	await emit(tx, gateway, type, approval.requester, () => presentApproval(gateway, approval, tx));
	if (await outcomeOf(tx, gateway, approval)) await wakeWaiters(tx, approval.id);
}

export async function auditApproval(
	tx: Sql,
	type: string,
	actor: string,
	approval: ApprovalRow,
	payload?: JsonObject,
): Promise<void> {
	const { id: record_id, requester, rule } = approval;
	const action = requestedAction(approval);
	const { correlation_id } = action;
	await audit(tx, {
		type,
		actor,
		requester,
		route: routeOf(action),
		correlation_id,
		record_id,
		facts: { rule },
		payload,
	});
}
