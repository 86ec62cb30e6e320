import type { HermesAction } from '../../../core/action';
import type { JsonObject } from '../../../core/json';
import { getExecution, resultOf } from '../executions/record';
import type { Gateway } from '../gateway';
import { publicUrlOf } from '../settings';
import type { Reader } from '../store/database';
import { isoTime } from '../store/ids';

export const APPROVAL_STATUSES = ['pending', 'approved', 'rejected', 'expired'] as const;

export type ApprovalRow = {
	id: string;
	requester: string;
	idempotency_key: string | null;
	fingerprint: string;
	action: string;
	edited_data: string | null;
	rule: string;
	status: (typeof APPROVAL_STATUSES)[number];
	decided_by: string | null;
	decided_at: number | null;
	comment: string | null;
	/** Set when the approval is spent. */
	execution_id: string | null;
	created_at: number;
	expires_at: number;
};

/** Expiry holds from the moment itself, not from when it is next written down. */
export function statusOf(approval: ApprovalRow): ApprovalRow['status'] {
	const canExpire = approval.status !== 'rejected' && approval.execution_id === null;
	return canExpire && approval.expires_at <= Date.now() ? 'expired' : approval.status;
}

export function requestedAction(approval: ApprovalRow): HermesAction {
	return JSON.parse(approval.action) as HermesAction;
}

/** The stored action, with the approver's edit if there was one. */
export function approvedAction(approval: ApprovalRow): HermesAction {
	const action = requestedAction(approval);
	return approval.edited_data
		? { ...action, data: JSON.parse(approval.edited_data) as JsonObject }
		: action;
}

/** The link carries no authority: agents see it. */
export function referenceTo(gateway: Gateway, approval: ApprovalRow): JsonObject {
	return {
		approval_id: approval.id,
		review_url: `${publicUrlOf(gateway.settings)}/v1/approvals/${approval.id}`,
		expires_at: isoTime(approval.expires_at),
	};
}

export async function presentApproval(
	gateway: Gateway,
	approval: ApprovalRow,
	reader: Reader = gateway.db,
): Promise<JsonObject> {
	const { id, requester, rule, decided_by, comment, execution_id } = approval;
	const status = statusOf(approval);
	const execution =
		execution_id && (await getExecution(reader, { name: requester, role: 'agent' }, execution_id));
	return {
		id,
		status,
		requester,
		rule,
		// Ready to be given to Execute Approved Action as it is.
		action: {
			...approvedAction(approval),
			approval_id: id,
			approval_status: status === 'expired' ? 'pending' : status,
		},
		original_data: approval.edited_data ? requestedAction(approval).data : null,
		...referenceTo(gateway, approval),
		created_at: isoTime(approval.created_at),
		decided_at: isoTime(approval.decided_at),
		decided_by,
		comment,
		execution_id,
		execution: execution && execution.status !== 'running' ? resultOf(execution) : null,
	};
}
