import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import { canonicalJson, type JsonObject } from '../../../core/json';
import { assess, unusedFields } from '../actions/assess';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { update, type Sql } from '../store/database';
import { getRecord } from '../store/records';
import { announce } from './present';
import { requestedAction, statusOf, type ApprovalRow } from './record';

export type Decision = { decision: 'approve' | 'reject'; data?: JsonObject; comment?: string };

/** An edit passes every check that the request did. Gives what it changes in the record. */
async function checkedEdit(
	tx: Sql,
	gateway: Gateway,
	approval: ApprovalRow,
	data: JsonObject,
): Promise<Partial<ApprovalRow>> {
	const requested = requestedAction(approval);
	const edited = readAction({ ...requested, data });
	if (edited instanceof HermesError) throw edited;
	if (canonicalJson(edited.data) === canonicalJson(requested.data)) return {};
	if (!approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	const assessment = await assess(tx, gateway, edited, approval.on_approval === 'report');
	return {
		edited_data: JSON.stringify(edited.data),
		unused_fields: JSON.stringify(unusedFields(assessment)),
	};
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
			...(isApproved && data && (await checkedEdit(tx, gateway, approval, data))),
			decided_by: approver.name,
			decided_at: Date.now(),
			comment: comment?.trim() || null,
		});
		await announce(tx, gateway, 'approval.decided', decided);
		gateway.wake();
		return decided;
	});
}
