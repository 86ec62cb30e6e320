import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { assess } from '../actions/assess';
import { findByKey, storedKey } from '../actions/idempotency';
import type { Reply } from '../actions/reply';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { insert } from '../store/database';
import { newId } from '../store/ids';
import { referenceTo, statusOf, type ApprovalRow } from './record';

function newApproval(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	fingerprint: string,
): ApprovalRow {
	if (action.dry_run) {
		// An approver would take it for a rehearsal, yet the approval would cover the real thing.
		throw new HermesError(
			'VALIDATION_ERROR',
			'A dry run needs no approval. Remove dry_run to ask for one.',
		);
	}
	const now = Date.now();
	return {
		id: newId('apr'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		fingerprint,
		action: JSON.stringify({ ...action, approval_status: undefined, approval_id: undefined }),
		edited_data: null,
		rule: assess(gateway, action).approvalRule ?? 'requires_approval',
		status: 'pending',
		decided_by: null,
		decided_at: null,
		comment: null,
		execution_id: null,
		created_at: now,
		expires_at: now + gateway.config.approvals.expire_after,
	};
}

export function requestApproval(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	const fingerprint = fingerprintOf(action);
	return gateway.db.transaction(async (tx) => {
		const earlier = await findByKey<ApprovalRow>(tx, 'approvals', caller, action, fingerprint);
		const approval = earlier ?? newApproval(gateway, caller, action, fingerprint);
		if (!earlier) await insert(tx, 'approvals', approval);
		const result = {
			...referenceTo(gateway, approval),
			approval_status: statusOf(approval),
			rule: approval.rule,
		};
		return {
			result: buildResult(action, { status: 'approval_pending', result }, new Date()),
			isReplay: !!earlier,
		};
	});
}
