import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { assess, unusedFields } from '../actions/assess';
import { replay } from '../actions/execute';
import { findByKey, keyReused, storedKey } from '../actions/idempotency';
import type { Reply } from '../actions/reply';
import { checkCallbackUrl } from '../events/callbacks';
import { addWaiter, wakeWaiters } from '../events/waits';
import type { ExecutionRow } from '../executions/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { insert, type Sql } from '../store/database';
import { newId } from '../store/ids';
import { outcomeOf } from './outcome';
import { announce } from './present';
import { referenceTo, statusOf, type ApprovalRow } from './record';

/** What may come beside the action in a request for approval. */
export type FollowUp = {
	on_approval?: 'execute' | 'report';
	callback_url?: string;
	editable?: boolean;
};

async function newApproval(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	{ on_approval, editable }: FollowUp,
): Promise<ApprovalRow> {
	if (action.dry_run) {
		// An approver would take it for a rehearsal, yet the approval would cover the real thing.
		throw new HermesError(
			'VALIDATION_ERROR',
			'A dry run needs no approval. Remove dry_run to ask for one.',
		);
	}
	const assessment = await assess(tx, gateway, action, on_approval === 'report');
	const now = Date.now();
	return {
		id: newId('apr'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		fingerprint: fingerprintOf(action),
		action: JSON.stringify({ ...action, approval_status: undefined, approval_id: undefined }),
		edited_data: null,
		editable: editable === false ? 0 : 1,
		on_approval: on_approval ?? null,
		unused_fields: JSON.stringify(unusedFields(assessment)),
		rule: assessment.approvalRule ?? 'requires_approval',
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
	followUp: FollowUp = {},
): Promise<Reply> {
	const { on_approval = null, callback_url } = followUp;
	if (callback_url) checkCallbackUrl(gateway, callback_url);
	const fingerprint = fingerprintOf(action);
	return gateway.db.transaction(async (tx) => {
		const earlier = await findByKey<ApprovalRow>(tx, 'approvals', caller, action, fingerprint);
		if (earlier && earlier.on_approval !== on_approval) throw keyReused();
		if (!earlier && on_approval === 'execute') {
			const execution = await findByKey<ExecutionRow>(
				tx,
				'executions',
				caller,
				action,
				fingerprint,
			);
			if (execution) return replay(execution);
		}
		const approval = earlier ?? (await newApproval(tx, gateway, caller, action, followUp));
		if (!earlier) {
			await insert(tx, 'approvals', approval);
			await announce(tx, gateway, 'approval.requested', approval);
		}
		const outcome = await outcomeOf(tx, gateway, approval);
		if (outcome && on_approval === 'execute') return { result: outcome, isReplay: true };
		if (callback_url) await addWaiter(tx, approval.id, callback_url);
		if (outcome) await wakeWaiters(tx, approval.id);
		const result = {
			...referenceTo(gateway, approval),
			approval_status: statusOf(approval),
			rule: approval.rule,
			unused_fields: JSON.parse(approval.unused_fields) as string[],
		};
		return {
			result: buildResult(action, { status: 'approval_pending', result }, new Date()),
			isReplay: !!earlier,
		};
	});
}
