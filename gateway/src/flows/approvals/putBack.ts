import type { ErrorBody } from '../../../../core/error';
import { backoffMs, type Pace } from '../../../../core/retry';
import { now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { findApproval } from '../../records/approvals/read';
import { returnApproval } from '../../records/approvals/afterApproval';
import type { ExecutionOutcome, ExecutionRow } from '../../records/executions/row';
import { finishExecution } from '../../records/executions/transitions';
import type { Gateway } from '../gateway';

export const RETRY_PACE: Pace = { shortestMs: 1000, share: 1 / 4, longestMs: 5 * 60_000 };

/**
 * Ends a try that was certainly not taken, and gives its approval back while that is in date. Both
 * happen or neither, and only to an execution that is still running, so nothing can run twice.
 */
export async function putBack(
	tx: Transaction,
	gateway: Gateway,
	execution: ExecutionRow,
	error: ErrorBody,
	askedMs: number,
): Promise<ExecutionRow | undefined> {
	const finish = (given: ExecutionOutcome['error']): Promise<ExecutionRow | undefined> =>
		finishExecution(tx, gateway, execution, { status: 'failed', error: given });
	const approval = await findApproval(tx, execution.approval_id ?? '');
	if (!approval || approval.expires_at <= now()) return finish(error);
	const next_try = approval.on_approval ? 'gateway' : 'caller';
	const advice = approval.on_approval
		? 'It will be tried again.'
		: 'Its approval still holds, so it can be sent again.';
	const message = `${error.message} ${advice}`;
	const finished = await finish({ ...error, message, details: { ...error.details, next_try } });
	if (!finished) return undefined;
	const waitMs = Math.max(askedMs, backoffMs(RETRY_PACE, now() - (approval.decided_at ?? 0)));
	const retryAt = Math.min(now() + Math.ceil(waitMs), approval.expires_at);
	won(await returnApproval(tx, approval, execution, error, retryAt));
	return finished;
}
