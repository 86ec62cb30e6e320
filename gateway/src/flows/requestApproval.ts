import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { buildResult } from '../../../core/result';
import { checkCallbackUrl } from '../platform/callbacks';
import { currentDate } from '../platform/clock';
import { isRefusal, won, type Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { approvalResult, whyHeld } from '../records/approvals/present';
import { findApprovalByKey, getApproval } from '../records/approvals/read';
import { referenceTo, statusOf, unusedFieldsOf, type ApprovalRow } from '../records/approvals/row';
import { fileApproval } from '../records/approvals/transitions';
import { auditRequest } from '../records/audit/entries';
import { findExecutionByKey } from '../records/executions/read';
import { keyReused, sameAction } from '../records/idempotency';
import { addWaiter, wakeWaiters } from '../records/waits';
import { assess, auditRefusal, destinationOf, unusedFields } from './assess';
import { replay } from './execute';
import { expireIfMoved } from './expire';
import type { Gateway } from './gateway';
import { refuse, type Reply } from './reply';

/** What may come beside the action in a request for approval. */
export type FollowUp = {
	on_approval?: 'execute' | 'report';
	callback_url?: string;
	editable?: boolean;
};

async function file(
	tx: Transaction,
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
	return won(
		await fileApproval(tx, gateway, caller, action, {
			verdict: assessment.verdict,
			unusedFields: unusedFields(assessment),
			destination: destinationOf(assessment.prepared),
			editable: editable === false ? 0 : 1,
			on_approval: on_approval ?? null,
			lastsMs: gateway.config.approvals.expire_after,
		}),
	);
}

async function ask(
	tx: Transaction,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	followUp: FollowUp,
): Promise<Reply> {
	const { on_approval = null, callback_url } = followUp;
	if (callback_url) checkCallbackUrl(gateway, callback_url);
	const fingerprint = fingerprintOf(action);
	const earlier = sameAction(await findApprovalByKey(tx, caller, action), fingerprint);
	if (earlier && earlier.on_approval !== on_approval) throw keyReused();
	const mayHaveRun = !earlier && on_approval === 'execute';
	const execution = mayHaveRun
		? sameAction(await findExecutionByKey(tx, caller, action), fingerprint)
		: undefined;
	const repeated = earlier ?? execution;
	if (repeated) auditRequest(tx, 'action.replayed', caller, action, {}, repeated.id);
	if (execution) return replay(execution);

	const approval = earlier
		? ((await expireIfMoved(tx, gateway, earlier)) ?? earlier)
		: await file(tx, gateway, caller, action, followUp);
	const outcome = await approvalResult(tx, gateway, approval);
	// A request that was turned down or has expired waits for nobody.
	if (outcome && (on_approval === 'execute' || whyHeld(gateway, approval)))
		return { result: outcome, isReplay: true };
	if (callback_url) {
		await addWaiter(tx, approval.id, callback_url);
		if (earlier && (await approvalResult(tx, gateway, await getApproval(tx, caller, earlier.id))))
			await wakeWaiters(tx, approval.id);
	}
	const result = {
		...referenceTo(gateway, approval),
		approval_status: statusOf(approval),
		rule: approval.rule,
		unused_fields: unusedFieldsOf(approval),
	};
	return {
		result: buildResult(action, { status: 'approval_pending', result }, currentDate()),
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
