import { buildResult, refusalOutcome, type HermesResult } from '../../../core/result';
import { getExecution, resultOf } from '../executions/record';
import type { Gateway } from '../gateway';
import type { Reader } from '../store/database';
import { whyHeld } from './find';
import { approvedAction, requesterOf, statusOf, type ApprovalRow } from './record';

/** How the request ended, or null while something is still to come. */
export async function outcomeOf(
	reader: Reader,
	gateway: Gateway,
	approval: ApprovalRow,
): Promise<HermesResult | null> {
	const { id, execution_id, decided_by, comment } = approval;
	if (execution_id) {
		const execution = await getExecution(reader, requesterOf(approval), execution_id);
		return execution.status === 'running' ? null : resultOf(execution);
	}
	if (statusOf(approval) === 'pending') return null;
	const action = approvedAction(approval);
	const refusal = whyHeld(gateway, approval);
	if (!refusal && approval.on_approval !== 'report') return null;
	const decision = { approval_id: id, approved: !refusal, approver: decided_by, comment };
	const endedAt = new Date(approval.decided_at ?? approval.expires_at);
	if (refusal)
		return buildResult(action, { ...refusalOutcome(refusal), result: decision }, endedAt);
	const result = { ...decision, action, edited: approval.edited_data !== null };
	return buildResult(action, { status: 'completed', result }, endedAt);
}
