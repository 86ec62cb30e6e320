// The transitions of a request once it is approved.
import type { ErrorBody } from '../../../../core/error';
import { now } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import type { ExecutionRow } from '../executions/row';
import { refundReview } from '../limitUsage';
import { changeRow } from '../rows';
import { announce, announceOutcome, type Announcer } from './announce';
import type { ApprovalRow } from './row';
import { auditApproval } from './transitions';

/** It ends as a rejection. Spending and releasing expect the same state, so only one of them wins. */
export async function withdrawApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	decided_by: string,
	comment: string | null,
): Promise<ApprovalRow | undefined> {
	const unused = { status: 'approved', execution_id: null, is_held: approval.is_held } as const;
	const withdrawn = await changeRow(tx, 'approvals', approval, unused, {
		status: 'rejected',
		is_held: null,
		decided_by,
		decided_at: now(),
		comment,
	});
	if (!withdrawn) return undefined;
	if (approval.is_held) await refundReview(tx, approval.id);
	auditApproval(tx, 'approval.withdrawn', decided_by, withdrawn, { comment });
	return announce(tx, gateway, 'approval.decided', withdrawn);
}

/** Tells the workflow of a yes that a pause held back. */
export async function releaseReview(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
): Promise<ApprovalRow | undefined> {
	const released = await changeRow(tx, 'approvals', approval, { is_held: 1 }, { is_held: null });
	return released && announce(tx, gateway, 'approval.decided', released);
}

/** The execution's audit entries name the approval, so this has none of its own. */
export async function spendApproval(
	tx: Transaction,
	gateway: Announcer,
	approval: ApprovalRow,
	execution: ExecutionRow,
): Promise<ApprovalRow | undefined> {
	const unspent = { status: 'approved', execution_id: null } as const;
	const spent = await changeRow(tx, 'approvals', approval, unspent, { execution_id: execution.id });
	if (spent && execution.status !== 'running') await announceOutcome(tx, gateway, spent);
	return spent;
}

/** For an execution that has just failed, and certainly did nothing. */
export async function returnApproval(
	tx: Transaction,
	approval: ApprovalRow,
	{ id }: ExecutionRow,
	error: ErrorBody,
	retry_at: number,
): Promise<ApprovalRow | undefined> {
	const changes = { execution_id: null, not_taken: JSON.stringify(error), retry_at };
	const returned = await changeRow(tx, 'approvals', approval, { execution_id: id }, changes);
	if (returned) auditApproval(tx, 'approval.returned', 'gateway', returned);
	return returned;
}
