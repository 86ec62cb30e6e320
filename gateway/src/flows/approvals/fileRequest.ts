import { HermesError } from '../../../../core/error';
import { buildResult } from '../../../../core/result';
import { currentDate } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import type { Facts } from '../../policy/facts';
import { joinMessages, type Hold } from '../../policy/judge';
import { approvalResult, waitingResult, whyHeld } from '../../records/approvals/present';
import { getApproval } from '../../records/approvals/read';
import { waitsToBeSpent, type ApprovalRow } from '../../records/approvals/row';
import { fileApproval, reopenApproval } from '../../records/approvals/transitions';
import { keepBeyondTest, runOnApproval } from '../../records/approvals/upkeep';
import { auditRequest } from '../../records/audit/entries';
import { findPlan } from '../../records/batches';
import { chargeReview } from '../../records/limitUsage';
import { addWaiter, wakeWaiters } from '../../records/waits';
import type { Decision } from '../actions/decide';
import type { Known } from '../actions/whatIsKnown';
import { reviewOf, type ActionRequest } from '../actions/read';
import type { Reply } from '../actions/reply';
import { destinationOf, unusedFields } from '../actions/routeRegistry';
import type { Gateway } from '../gateway';
import { joinBatch } from './batches';
import { expireIfMoved } from './expire';
import { announceToApprovers } from './notify';

/** How the approval stands. While it has no outcome, the request's callback is noted. */
async function answerWith(
	tx: Transaction,
	gateway: Gateway,
	{ caller, key, content, followUp: { on_approval, callback_url } }: ActionRequest,
	approval: ApprovalRow,
	isReplay: boolean,
): Promise<Reply> {
	const { id } = approval;
	const outcome = await approvalResult(tx, gateway, approval);
	const replayed = isReplay && (!key || key !== approval.idempotency_key);
	// A request that a rule allowed, or that was turned down or has expired, waits for nobody.
	if (outcome && (!isReplay || on_approval === 'execute' || whyHeld(gateway, approval)))
		return { result: replayed ? { ...outcome, replayed } : outcome, isReplay, approvalId: id };
	if (callback_url) {
		await addWaiter(tx, id, callback_url);
		const since = isReplay && (await getApproval(tx, caller, id));
		if (since && (waitsToBeSpent(since) || (await approvalResult(tx, gateway, since))))
			await wakeWaiters(tx, id);
	}
	const pending = {
		status: 'approval_pending',
		result: waitingResult(gateway, approval),
		replayed,
	} as const;
	return { result: buildResult(content.action, pending, currentDate()), isReplay, approvalId: id };
}

/** Puts an action to a person, or files a review that needs none as approved. */
export async function fileRequest(
	tx: Transaction,
	gateway: Gateway,
	{ request, facts }: Known,
	decision: Extract<Decision, { kind: 'ask' | 'run' }>,
): Promise<Reply | HermesError> {
	const { caller, content, followUp } = request;
	const { on_approval, editable, reason, review, test_run, batch } = followUp;
	const { verdict, prepared, charges } = decision.checked;
	const hold = decision.kind === 'ask' ? decision.hold : undefined;
	const title = followUp.title?.trim() || null;
	const batch_id = batch && hold ? await joinBatch(tx, caller, batch, title) : null;
	if (batch_id instanceof HermesError) return batch_id;
	const approval = won(
		await fileApproval(tx, gateway, caller, content, {
			verdict,
			facts: facts as Facts,
			hold: hold && { rule: hold.rule, message: joinMessages([hold.message, reason]) },
			unusedFields: unusedFields(prepared),
			destination: destinationOf(prepared),
			editable: editable === false || batch?.kind === 'plan' ? 0 : 1,
			batch_id,
			batch_position: batch?.position ?? null,
			on_approval: on_approval ?? null,
			title,
			test_run: test_run ? `${test_run.node} ${test_run.run}` : null,
			counts_to_limits: on_approval === 'report' && review ? 1 : null,
			review: reviewOf(followUp),
			lastsMs: gateway.config.approvals.expire_after,
		}),
	);
	if (!hold) await chargeReview(tx, charges, approval.id);
	else if (!batch) await announceToApprovers(tx, gateway, approval.id, [approval]);
	return answerWith(tx, gateway, request, approval, false);
}

/** Answers a request with the one that was made before it for the same action. */
export async function joinRequest(
	tx: Transaction,
	gateway: Gateway,
	request: ActionRequest,
	earlier: ApprovalRow,
): Promise<Reply> {
	const { on_approval, test_run, batch } = request.followUp;
	const takesOver = on_approval === 'execute' && !earlier.on_approval && batch?.kind !== 'plan';
	const approval =
		(await expireIfMoved(tx, gateway, earlier)) ??
		(takesOver ? won(await runOnApproval(tx, earlier)) : earlier);
	auditRequest(tx, 'action.replayed', request.caller, request.content.action, {}, approval.id);
	if (approval.test_run && !test_run) await keepBeyondTest(tx, approval);
	return answerWith(tx, gateway, request, approval, true);
}

/** Puts an approved request back to its approvers. Gives nothing for a step of a plan, which is decided only as a whole. */
export async function askAgain(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	hold: Hold,
): Promise<ApprovalRow | undefined> {
	if (await findPlan(tx, approval)) return undefined;
	const reopened = won(
		await reopenApproval(tx, gateway, approval, hold, gateway.config.approvals.expire_after),
	);
	await announceToApprovers(tx, gateway, approval.batch_id ?? approval.id, [reopened]);
	return reopened;
}
