import { HermesError } from '../../../core/error';
import type { Json, JsonObject } from '../../../core/json';
import { IN_DOUBT } from '../../../core/result';
import { askedWaitMs } from '../../../core/retry';
import { now } from '../platform/clock';
import { mayHaveActed, type HttpAnswer } from '../platform/http';
import type { ExecutionOutcome } from '../records/executions/row';

export function done(result: Json): ExecutionOutcome {
	return { status: 'completed', result };
}

export function notDone(code: string, message: string, details?: JsonObject): ExecutionOutcome {
	return { status: 'failed', error: new HermesError(code, message, details).toJSON() };
}

export function inDoubt(cause: string, details: JsonObject = {}): ExecutionOutcome {
	const message = `${cause} ${IN_DOUBT}`;
	return { status: 'unknown', error: { code: 'OUTCOME_UNKNOWN', message, details } };
}

/** Marks a failure that may pass, after which an approved action goes again. */
export function forNow(outcome: ExecutionOutcome, retryAfter = ''): ExecutionOutcome {
	return { ...outcome, retryInMs: askedWaitMs(retryAfter, now()) };
}

/** For a call that certainly did nothing: it may pass if the server was busy, broken or away. */
export function forNowIf(
	{ status, cause = '', isThrottled, retryAfter }: HttpAnswer,
	outcome: ExecutionOutcome,
): ExecutionOutcome {
	const isAway = status === 0 && !cause.includes('INVALID');
	const mayPass = isAway || isThrottled || status >= 500 || [408, 425, 429].includes(status);
	return mayPass ? forNow(outcome, retryAfter) : outcome;
}

/** What an error shows of the answer that caused it. */
export function detailsOf({ status, body, isReplay }: HttpAnswer): JsonObject {
	return { service_status: status, service_body: body, service_replayed: isReplay };
}

/** The outcome for an answer that is no success. A read changes nothing, whatever became of it. */
export function failureOf(service: string, isRead: boolean, answer: HttpAnswer): ExecutionOutcome {
	const { status, cause = '' } = answer;
	const what = status
		? `${service} answered HTTP ${status}.`
		: `${service} gave no answer (${cause}).`;
	const details = status ? { ...detailsOf(answer), retry_after: answer.retryAfter } : { cause };
	const didNothing = isRead || !mayHaveActed(answer);
	return didNothing
		? forNowIf(answer, notDone('SERVICE_ERROR', what, details))
		: inDoubt(what, details);
}

/** Adds what to do about a refusal. An unknown outcome gets none: it would invite a second try. */
export function withRemedy(
	outcome: ExecutionOutcome,
	remedy: string | undefined,
): ExecutionOutcome {
	const { status, error } = outcome;
	if (status !== 'failed' || !error || !remedy) return outcome;
	return { ...outcome, error: { ...error, message: `${error.message} ${remedy}` } };
}
