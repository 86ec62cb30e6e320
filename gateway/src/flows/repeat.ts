import { isRefusal } from '../platform/database/database';
import { findApproval } from '../records/approvals/read';
import { findExecution } from '../records/executions/read';
import { executedAction, type ExecutionRow } from '../records/executions/row';
import { isPaused } from '../records/pauses';
import { destinationOf } from './assess';
import { authorize, whyRevoked } from './authorize';
import type { Gateway } from './gateway';

/** Settling has come to where it would send the action again, and may not. */
export class RepeatRefused extends Error {
	constructor(
		/** It may later, as after a pause. */
		readonly isForNow: boolean,
	) {
		super();
	}
}

async function mayRepeat(gateway: Gateway, execution: ExecutionRow): Promise<boolean> {
	const { db } = gateway;
	const { requester: name, environment, approval_id } = execution;
	const caller = { name, role: 'agent', environment } as const;
	const approval = approval_id ? await findApproval(db, approval_id) : undefined;
	const allowed = await authorize(db, gateway, caller, executedAction(execution), approval).catch(
		(error: unknown) => {
			if (!isRefusal(error)) throw error;
		},
	);
	const isSame =
		!!allowed &&
		!allowed.held &&
		execution.destination !== null &&
		execution.destination === destinationOf(allowed.prepared);
	return isSame && !(await whyRevoked(db, caller));
}

/** A repeat needs all that the first try needed, and the same destination. */
export async function checkMayRepeat(gateway: Gateway, execution: ExecutionRow): Promise<void> {
	if (!(await mayRepeat(gateway, execution))) throw new RepeatRefused(false);
	const stored = await findExecution(gateway.db, execution.id);
	const isEndedByPerson = stored?.status !== 'running' && !stored?.settle_at;
	if (isEndedByPerson || (await isPaused(gateway.db))) throw new RepeatRefused(!isEndedByPerson);
}
