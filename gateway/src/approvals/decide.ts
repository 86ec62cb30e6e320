import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import { canonicalJson, type JsonObject } from '../../../core/json';
import { assess } from '../actions/assess';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { update } from '../store/database';
import { getRecord } from '../store/records';
import { requestedAction, statusOf, type ApprovalRow } from './record';

export type Decision = { decision: 'approve' | 'reject'; data?: JsonObject; comment?: string };

/** An edit passes every check that the request did. Gives null if it changes nothing. */
function checkedEdit(gateway: Gateway, approval: ApprovalRow, data: JsonObject): string | null {
	const requested = requestedAction(approval);
	const edited = readAction({ ...requested, data });
	if (edited instanceof HermesError) throw edited;
	assess(gateway, edited);
	return canonicalJson(edited.data) === canonicalJson(requested.data)
		? null
		: JSON.stringify(edited.data);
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
		return update(tx, 'approvals', approval, {
			status: isApproved ? 'approved' : 'rejected',
			edited_data: isApproved && data ? checkedEdit(gateway, approval, data) : null,
			decided_by: approver.name,
			decided_at: Date.now(),
			comment: comment?.trim() || null,
		});
	});
}
