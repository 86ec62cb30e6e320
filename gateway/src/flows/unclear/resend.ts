import { HermesError } from '../../../../core/error';
import { asRefusal } from '../../platform/database/database';
import { findApproval } from '../../records/approvals/read';
import { findExecution } from '../../records/executions/read';
import { executedAction, type ExecutionRow } from '../../records/executions/row';
import { isPaused } from '../../records/pauses';
import { destinationOf } from '../actions/assess';
import { authorize, whyRevoked } from '../actions/authorize';
import type { Gateway } from '../gateway';
import { withResearch, LOOKUP_FAILED } from '../actions/lookUp';

/** Thrown when settling an unknown would mean sending the action again, and that is not allowed. */
export class ResendRefused extends Error {
	constructor(
		/** It may be allowed later, as after a pause. */
		readonly isForNow: boolean,
	) {
		super();
	}
}

async function mayResend(gateway: Gateway, execution: ExecutionRow): Promise<boolean> {
	const { db } = gateway;
	const { requester: name, environment, approval_id } = execution;
	const caller = { name, role: 'agent', environment } as const;
	const approval = approval_id ? await findApproval(db, approval_id) : undefined;
	const allowed = await withResearch(gateway, (research) =>
		authorize(db, gateway, caller, executedAction(execution), approval, research),
	).catch(asRefusal);
	if (allowed instanceof HermesError) {
		if (allowed.code === LOOKUP_FAILED) throw new ResendRefused(true);
		return false;
	}
	const isSame =
		!allowed.held &&
		execution.destination !== null &&
		execution.destination === destinationOf(allowed.prepared);
	return isSame && !(await whyRevoked(db, caller));
}

/** Sending it again needs all that the first try needed, and the same destination. */
export async function checkMayResend(gateway: Gateway, execution: ExecutionRow): Promise<void> {
	if (!(await mayResend(gateway, execution))) throw new ResendRefused(false);
	const stored = await findExecution(gateway.db, execution.id);
	const isEndedByPerson = stored?.status !== 'running' && !stored?.settle_at;
	if (isEndedByPerson || (await isPaused(gateway.db))) throw new ResendRefused(!isEndedByPerson);
}
