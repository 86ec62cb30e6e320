import { approvalRequired } from '../../../../core/approval';
import type { JsonObject } from '../../../../core/json';
import { CHECK_APPROVAL } from '../../../../core/mcp/names';
import { repeatNote } from '../../../../core/repeats';
import { buildResult, refusalOutcome, type HermesResult } from '../../../../core/result';
import type { Gateway } from '../../flows/gateway';
import { currentDate } from '../../platform/clock';
import { approvalResult, waitingResult } from '../../records/approvals/present';
import { approvedAction, type ApprovalRow } from '../../records/approvals/row';

const LATER = `Use ${CHECK_APPROVAL} with result.approval_id later to learn the outcome.`;
const WAITING = `Nothing has been done yet. A person has been asked at result.review_url, and the gateway runs the action by itself once it is approved. Tell the user that it waits for approval. ${LATER}`;
const APPROVED = `It is approved, and has no outcome yet. ${LATER}`;
const EDITED = 'The approver changed the arguments. This result is for approved_data.';
const BY_STATUS: Partial<Record<HermesResult['status'], string>> = {
	unknown:
		'Do not say that it worked or that it failed, and do not try it in another way. The same call gives its latest state.',
	rejected: 'It was not done. Tell the user, and do not try it in another way.',
	expired: 'The request for approval has expired, so it was not done.',
};

/** The result, and in plain words what it means for the model. */
export function answerOf(result: HermesResult, replayed = false, remark?: string): JsonObject {
	const sentences = [replayed && repeatNote(result), remark, BY_STATUS[result.status]];
	return { ...result, replayed, note: sentences.filter(Boolean).join(' ') || undefined };
}

/** How an approval stands. It is no success until the action has run. */
export async function approvalAnswer(
	gateway: Gateway,
	approval: ApprovalRow,
	replayed = false,
): Promise<JsonObject> {
	const action = approvedAction(approval);
	const outcome = await approvalResult(gateway.db, gateway, approval);
	if (outcome && approval.edited_data)
		return { ...answerOf(outcome, replayed, EDITED), approved_data: action.data };
	if (outcome) return answerOf(outcome, replayed);
	const result = waitingResult(gateway, approval);
	const held = {
		...refusalOutcome(approvalRequired(action, approval.rule, approval.message)),
		result,
	};
	const remark = result.approval_status === 'approved' ? APPROVED : WAITING;
	return answerOf(buildResult(action, held, currentDate()), replayed, remark);
}
