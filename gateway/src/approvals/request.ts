import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { assess, unusedFields } from '../actions/assess';
import { replay } from '../actions/execute';
import { findByKey, keyReused, storedKey } from '../actions/idempotency';
import { refuse, type Reply } from '../actions/reply';
import { auditRefusal, auditRequest } from '../actions/trail';
import { checkCallbackUrl } from '../events/callbacks';
import { addWaiter, wakeWaiters } from '../events/waits';
import type { ExecutionRow } from '../executions/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { isRefusal, insert, type Sql } from '../store/database';
import { newId } from '../store/ids';
import { outcomeOf } from './outcome';
import { announce } from './announce';
import { referenceTo, statusOf, type ApprovalRow } from './record';

/** What may come beside the action in a request for approval. */
export type FollowUp = {
	on_approval?: 'execute' | 'report';
	callback_url?: string;
	editable?: boolean;
};

async function fileApproval(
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
	const assessment = await assess(tx, gateway, caller, action, on_approval === 'report');
	const now = Date.now();
	const { effect, rule } = assessment.verdict;
	const approval: ApprovalRow = {
		id: newId('apr'),
		requester: caller.name,
		idempotency_key: storedKey(action),
		fingerprint: fingerprintOf(action),
		action: JSON.stringify({ ...action, approval_status: undefined, approval_id: undefined }),
		edited_data: null,
		editable: editable === false ? 0 : 1,
		on_approval: on_approval ?? null,
		unused_fields: JSON.stringify(unusedFields(assessment)),
		rule: effect === 'approve' ? rule : 'requires_approval',
		environment: caller.environment ?? null,
		votes: '[]',
		status: 'pending',
		decided_by: null,
		decided_at: null,
		comment: null,
		execution_id: null,
		created_at: now,
		expires_at: now + gateway.config.approvals.expire_after,
	};
	await insert(tx, 'approvals', approval);
	await auditRequest(tx, 'approval.requested', caller, action, { effect, rule }, approval.id);
	await announce(tx, gateway, 'approval.requested', approval);
	return approval;
}

async function ask(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	followUp: FollowUp,
): Promise<Reply> {
	const { on_approval = null, callback_url } = followUp;
	if (callback_url) checkCallbackUrl(gateway, callback_url);
	const fingerprint = fingerprintOf(action);
	const earlier = await findByKey<ApprovalRow>(tx, 'approvals', caller, action, fingerprint);
	if (earlier && earlier.on_approval !== on_approval) throw keyReused();
	const mayHaveRun = !earlier && on_approval === 'execute';
	const execution = mayHaveRun
		? await findByKey<ExecutionRow>(tx, 'executions', caller, action, fingerprint)
		: undefined;
	const repeated = earlier ?? execution;
	if (repeated) await auditRequest(tx, 'action.replayed', caller, action, {}, repeated.id);
	if (execution) return replay(execution);

	const approval = earlier ?? (await fileApproval(tx, gateway, caller, action, followUp));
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
}

export function requestApproval(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	followUp: FollowUp = {},
): Promise<Reply> {
	return gateway.db.transaction((tx) =>
		ask(tx, gateway, caller, action, followUp).catch(async (error: unknown) => {
			if (!isRefusal(error)) throw error;
			await auditRefusal(tx, gateway, caller, action, error);
			return refuse(action, error);
		}),
	);
}
