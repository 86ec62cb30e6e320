// Writes to an approval that are no transition: they leave its status alone, or remove the record,
// and have no audit entry or event.
import { now } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import { forgetNotices } from '../notices';
import { retireKeys } from '../repeatKeys';
import { changeRow } from '../rows';
import { forgetWaiters } from '../waits';
import type { ApprovalRow } from './row';

/** Has the gateway run it once it is approved, because an identical, later request asks for that. */
export function runOnApproval(
	tx: Transaction,
	approval: ApprovalRow,
): Promise<ApprovalRow | undefined> {
	const { status } = approval;
	return changeRow(
		tx,
		'approvals',
		approval,
		{ status, on_approval: null, execution_id: null },
		{ on_approval: 'execute' },
	);
}

export async function putAfter(
	tx: Transaction,
	step: ApprovalRow,
	earlier: ApprovalRow,
): Promise<void> {
	await changeRow(tx, 'approvals', step, {}, { after_id: earlier.id });
}

/** A real execution now waits for what a test in the editor asked for, so the next test must not expire it. */
export async function keepBeyondTest(tx: Transaction, approval: ApprovalRow): Promise<void> {
	await changeRow(tx, 'approvals', approval, {}, { test_run: null });
}

/** Gives nothing if another gateway has put it off meanwhile, and so is the one to try. */
export function postponeRun(
	tx: Transaction,
	approval: ApprovalRow,
	waitMs: number,
): Promise<ApprovalRow | undefined> {
	return changeRow(
		tx,
		'approvals',
		approval,
		{ retry_at: approval.retry_at },
		{ retry_at: now() + waitMs },
	);
}

export async function retryRunsNow(tx: Transaction): Promise<void> {
	await tx.run(`UPDATE approvals SET retry_at = NULL
		WHERE status = 'approved' AND on_approval = 'execute' AND execution_id IS NULL`);
}

/** Gives the unspent approvals back the time that a pause took from them. */
export async function extendApprovals(tx: Transaction, pausedSince: number): Promise<void> {
	const text = `UPDATE approvals SET expires_at = expires_at + ?
		WHERE status = 'approved' AND execution_id IS NULL AND expires_at > ?`;
	await tx.run(text, Math.max(0, now() - pausedSince), pausedSince);
}

export async function removeApproval(tx: Transaction, id: string): Promise<void> {
	await forgetWaiters(tx, id);
	await forgetNotices(tx, id);
	await retireKeys(tx, id);
	await tx.run('DELETE FROM approvals WHERE id = ?', id);
}

export async function removeApprovalsSpentOn(tx: Transaction, executionId: string): Promise<void> {
	const text = 'SELECT id FROM approvals WHERE execution_id = ?';
	for (const { id } of await tx.all<ApprovalRow>(text, executionId)) await removeApproval(tx, id);
}
