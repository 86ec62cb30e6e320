import { approvalRequired } from '../../../../core/approval';
import { HermesError } from '../../../../core/error';
import { isObject, type JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome, type HermesResult } from '../../../../core/result';
import { currentDate, isoTime } from '../../platform/clock';
import { whyHeld } from '../../records/approvals/present';
import { executedAction, isOpen, resultOf, type ExecutionRow } from '../../records/executions/row';
import type { Gateway } from '../gateway';
import type { Decision } from './decide';
import type { Known } from './whatIsKnown';
import type { ActionRequest } from './read';

/** A result, and what a door needs to know to deliver it. */
export type Reply = {
	result: HermesResult;
	refusalCode?: string;
	isReplay?: boolean;
	/** Its approval has gone back to the approvers. */
	wasReopened?: true;
	/** The approval that the action ran on or waits for. */
	approvalId?: string | null;
};

export function refuse(subject: JsonObject, error: HermesError): Reply {
	const outcome = refusalOutcome(
		error,
		error.code === 'REQUEST_IN_PROGRESS' || error.details.in_doubt ? 'unknown' : 'failed',
	);
	const { approval_id, review_url, expires_at } = error.details;
	if (approval_id) outcome.result = { approval_id, review_url, expires_at };
	return { result: buildResult(subject, outcome, currentDate()), refusalCode: error.code };
}

/** Answers with an earlier execution. A repeat is a request under another key, or none. Another requester's approval is not named. */
export function replay(earlier: ExecutionRow, isRepeat: boolean, requester: string): Reply {
	if (isOpen(earlier)) {
		const message = 'This action is still running. Ask again shortly, with the same key.';
		const details = { execution_id: earlier.id, retry_after: 1 };
		return refuse(
			executedAction(earlier),
			new HermesError('REQUEST_IN_PROGRESS', message, details),
		);
	}
	const result = resultOf(earlier);
	if (isRepeat) result.replayed = true;
	if (isRepeat && isObject(result.result)) result.result.replayed = true;
	return {
		result,
		isReplay: true,
		approvalId: earlier.requester === requester ? earlier.approval_id : null,
	};
}

/** What a request that only wants its action run is told, if the decision does not let it. */
export function whyNotRun(
	gateway: Gateway,
	{ content: { action } }: Known,
	decision: Exclude<Decision, { kind: 'run' | 'replay' }>,
): HermesError {
	if (decision.kind === 'refuse') return decision.error;
	if (decision.kind === 'ask')
		return approvalRequired(action, decision.hold.rule, decision.hold.message);
	const { approval } = decision;
	return whyHeld(gateway, approval) ?? approvalRequired(action, approval.rule, approval.message);
}

/** It is for the caller to run the action now. Until it reports, nobody knows the outcome. */
export function reserved(execution: ExecutionRow): Reply {
	const result = { reservation_id: execution.id, report_by: isoTime(execution.report_by) };
	return {
		result: buildResult(executedAction(execution), { status: 'valid', result }, currentDate()),
	};
}

export function factsOutdated({ content }: ActionRequest, turns: JsonObject): Reply {
	const message =
		'Another action may have changed a record since it was looked up. Look it up again, and send these turns.';
	return refuse(content.action, new HermesError('FACTS_OUTDATED', message, { turns }));
}
