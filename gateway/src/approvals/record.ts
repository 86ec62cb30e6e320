import type { HermesAction } from '../../../core/action';
import type { APPROVAL_STATUSES } from '../../../core/api';
import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { publicUrlOf } from '../settings';
import { isoTime } from '../store/ids';

export type ApprovalRow = {
	id: string;
	requester: string;
	idempotency_key: string | null;
	fingerprint: string;
	action: string;
	edited_data: string | null;
	editable: 0 | 1;
	/** Once approved, the gateway runs it, or only reports the decision, or (null) waits to be asked. */
	on_approval: 'execute' | 'report' | null;
	/** A JSON list of the fields of `data` that will have no effect. */
	unused_fields: string;
	rule: string;
	status: (typeof APPROVAL_STATUSES)[number];
	environment: string | null;
	/** A JSON list of who has approved the data as it now is. */
	votes: string;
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
	const { status, on_approval, execution_id } = approval;
	const canExpire =
		status === 'pending' || (status === 'approved' && !on_approval && !execution_id);
	return canExpire && approval.expires_at <= Date.now() ? 'expired' : status;
}

export function requesterOf(approval: ApprovalRow): Caller {
	return { name: approval.requester, role: 'agent', environment: approval.environment };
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
		review_url: `${publicUrlOf(gateway.settings)}/inbox/approvals/${approval.id}`,
		expires_at: isoTime(approval.expires_at),
	};
}
