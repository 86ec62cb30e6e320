import type { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome, type HermesResult } from '../../../../core/result';
import { currentDate } from '../../platform/clock';

/** A result, and what a door needs to know to deliver it. */
export type Reply = {
	result: HermesResult;
	refusalCode?: string;
	isReplay?: boolean;
	/** The approval that the action ran on. */
	approvalId?: string | null;
};

export function refuse(subject: JsonObject, error: HermesError): Reply {
	const outcome = refusalOutcome(
		error,
		error.code === 'REQUEST_IN_PROGRESS' ? 'unknown' : 'failed',
	);
	const { approval_id, review_url, expires_at } = error.details;
	if (approval_id) outcome.result = { approval_id, review_url, expires_at };
	return { result: buildResult(subject, outcome, currentDate()), refusalCode: error.code };
}
