import { fingerprintOf, foldName } from '../../../core/action';
import { readAction } from '../../../core/envelope';
import { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import { assess, unusedFields } from '../actions/assess';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { isRefusal, update, type Sql } from '../store/database';
import { getRecord } from '../store/records';
import { announce, auditApproval } from './announce';
import { counts, demandsOn, shortfalls, votersOf } from './quorum';
import { approvedAction, requesterOf, statusOf, type ApprovalRow } from './record';

export type Decision = {
	decision: 'approve' | 'reject';
	data?: JsonObject;
	comment?: string;
	/** The fingerprint of the action that the approver was shown. Another may have edited it since. */
	seen?: string;
};

function checkMayDecide(gateway: Gateway, approver: Caller, approval: ApprovalRow): void {
	const status = statusOf(approval);
	if (status === 'expired') throw new HermesError('APPROVAL_EXPIRED', 'This approval has expired.');
	if (status !== 'pending')
		throw new HermesError('ALREADY_DECIDED', `${approval.decided_by} has already ${status} this.`);
	const demands = demandsOn(gateway, approval);
	if (demands.length === 0 || demands.some((demand) => counts(demand, approver.name))) return;
	const names = [...new Set(demands.flatMap(({ approvers }) => approvers ?? []))].join(', ');
	throw new HermesError('FORBIDDEN', `Only these may decide this: ${names}.`, {
		rule: demands[0].name,
	});
}

/** What is approved passes every check again. An edit starts the count of approvals again. */
async function withVote(
	tx: Sql,
	gateway: Gateway,
	approval: ApprovalRow,
	name: string,
	{ data, seen }: Decision,
): Promise<Partial<ApprovalRow>> {
	const current = approvedAction(approval);
	if (seen && seen !== fingerprintOf(current)) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'Someone has edited this since you saw it. Read it again.',
		);
	}
	const action = data ? readAction({ ...current, data }) : current;
	if (action instanceof HermesError) throw action;
	const isEdit = fingerprintOf(action) !== fingerprintOf(current);
	if (isEdit && !approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	const voters = isEdit ? [] : votersOf(approval);
	if (voters.map(foldName).includes(foldName(name))) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'You have already approved this. It needs someone else too.',
		);
	}
	const assessment = await assess(
		tx,
		gateway,
		requesterOf(approval),
		action,
		approval.on_approval === 'report',
	);
	return {
		votes: JSON.stringify([...voters, name]),
		edited_data:
			fingerprintOf(action) === approval.fingerprint ? null : JSON.stringify(action.data),
		unused_fields: JSON.stringify(unusedFields(assessment)),
		...(assessment.verdict.demands.length > 0 && { rule: assessment.verdict.rule }),
	};
}

async function applyDecision(
	tx: Sql,
	gateway: Gateway,
	approver: Caller,
	approval: ApprovalRow,
	given: Decision,
): Promise<ApprovalRow> {
	checkMayDecide(gateway, approver, approval);
	const { name } = approver;
	const comment = given.comment?.trim() || null;
	let decided: Partial<ApprovalRow> = { status: 'rejected', decided_by: name, comment };
	if (given.decision === 'approve') {
		const vote = await withVote(tx, gateway, approval, name, given);
		const voted = await update(tx, 'approvals', approval, {
			...vote,
			comment: comment ?? approval.comment,
		});
		if (voted.edited_data !== approval.edited_data) {
			await auditApproval(tx, 'approval.edited', name, voted, approvedAction(voted));
		}
		if (shortfalls(demandsOn(gateway, voted), votersOf(voted)).length > 0) {
			await auditApproval(tx, 'approval.voted', name, voted, { comment });
			return voted;
		}
		approval = voted;
		decided = { status: 'approved', decided_by: votersOf(voted).join(', ') };
	}
	const closed = await update(tx, 'approvals', approval, { ...decided, decided_at: Date.now() });
	await auditApproval(tx, `approval.${closed.status}`, name, closed, { comment });
	await announce(tx, gateway, 'approval.decided', closed);
	gateway.wake();
	return closed;
}

/** One rejection, or as many approvals as the rules ask for, decide. The first decision stands. */
export async function decide(
	gateway: Gateway,
	approver: Caller,
	id: string,
	decision: Decision,
): Promise<ApprovalRow> {
	const result = await gateway.db.transaction(async (tx) => {
		const approval = await getRecord<ApprovalRow>(tx, 'approvals', approver, id);
		try {
			return await applyDecision(tx, gateway, approver, approval, decision);
		} catch (error) {
			if (!isRefusal(error)) throw error;
			await auditApproval(tx, 'decision.refused', approver.name, approval, {
				...decision,
				error: error.toJSON(),
			});
			return error;
		}
	});
	if (result instanceof HermesError) throw result;
	return result;
}
