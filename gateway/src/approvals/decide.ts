import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import { canonicalJson, type JsonObject } from '../../../core/json';
import { assess } from '../actions/assess';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { update } from '../store/database';
import { getRecord } from '../store/records';
import { announce } from './present';
import { requestedAction, statusOf, type ApprovalRow } from './record';

export type Decision = { decision: 'approve' | 'reject'; data?: JsonObject; comment?: string };

/** An edit passes every check that the request did. Gives null if it changes nothing. */
function checkedEdit(gateway: Gateway, approval: ApprovalRow, data: JsonObject): string | null {
	const requested = requestedAction(approval);
	const edited = readAction({ ...requested, data });
	if (edited instanceof HermesError) throw edited;
	if (canonicalJson(edited.data) === canonicalJson(requested.data)) return null;
	if (!approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	assess(gateway, edited, approval.on_approval === 'report');
	return JSON.stringify(edited.data);
}

/** The first decision stands. */
export function decide(
	gateway: Gateway,
	approver: Caller,
	id: string,
	{ decision, data, comment }: Decision,
): Promise<ApprovalRow> {
	return gateway.db.transaction(async (tx) => {
		const approval = await getRecord<ApprovalRow>(tx, 'approvals', approver, id);
		const status = statusOf(approval);
		if (status === 'expired')
			throw new HermesError('APPROVAL_EXPIRED', 'This approval has expired.');
		if (status !== 'pending') {
			throw new HermesError(
				'ALREADY_DECIDED',
				`${approval.decided_by} has already ${status} this.`,
			);
		}
		const isApproved = decision === 'approve';
		const decided = await update(tx, 'approvals', approval, {
			status: isApproved ? 'approved' : 'rejected',
			edited_data: isApproved && data ? checkedEdit(gateway, approval, data) : null,
			decided_by: approver.name,
			decided_at: Date.now(),
			comment: comment?.trim() || null,
		});
		await announce(tx, gateway, 'approval.decided', decided);
		gateway.wake();
		return decided;
	});
}
