import { fingerprintOf, type HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { approvalRequired } from '../../../core/approval';
import { HermesError } from '../../../core/error';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { first, type Reader } from '../store/database';
import { approvedAction, referenceTo, requestedAction, statusOf, type ApprovalRow } from './record';

/** The approval that the request names, else the one that bears on its fingerprint. */
export async function findApproval(
	reader: Reader,
	caller: Caller,
	request: HermesAction,
	fingerprint: string,
): Promise<ApprovalRow | undefined> {
	if (!request.approval_id) {
		// Of several, a person's latest word counts; one that still waits comes after those.
		const text = `SELECT * FROM approvals
			WHERE fingerprint = ? AND requester = ? AND execution_id IS NULL AND expires_at > ?
				AND NOT (status = 'approved' AND coalesce(on_approval, '') = 'report')
			ORDER BY coalesce(decided_at, 0) DESC, id LIMIT 1`;
		return first<ApprovalRow>(reader, text, fingerprint, caller.name, Date.now());
	}
	const text = 'SELECT * FROM approvals WHERE id = ? AND requester = ?';
	const approval = await first<ApprovalRow>(
		reader,
		text,
		headerSafe(request.approval_id),
		caller.name,
	);
	// The workflow carries out what it had reviewed, so running it here would be the second time.
	const isUsable =
		approval && !(approval.on_approval === 'report' && approval.status === 'approved');
	const covered = isUsable ? [approval.fingerprint, fingerprintOf(approvedAction(approval))] : [];
	if (covered.includes(fingerprint)) return approval;
	throw approvalRequired(request, 'approval_id: no such approval covers this action');
}

/** Why this approval does not let its action run, if it does not. */
export function whyHeld(gateway: Gateway, approval: ApprovalRow): HermesError | undefined {
	const status = statusOf(approval);
	if (status === 'approved') return undefined;
	const action = requestedAction(approval);
	const pending = approvalRequired(action, approval.rule);
	const details = { ...pending.details, ...referenceTo(gateway, approval) };
	if (status === 'pending') return new HermesError(pending.code, pending.message, details);
	if (status === 'expired') {
		return new HermesError(
			'APPROVAL_EXPIRED',
			`The approval of "${action.action}" has expired.`,
			details,
		);
	}
	const { decided_by, comment } = approval;
	const message = `Action "${action.action}" was rejected by ${decided_by}${comment ? `: ${comment}` : '.'}`;
	return new HermesError('APPROVAL_REJECTED', message, { ...details, decided_by, comment });
}
