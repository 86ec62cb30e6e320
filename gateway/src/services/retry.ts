import { setTimeout as sleep } from 'node:timers/promises';
import { neverArrived, retryDelayMs } from '../../../core/retry';
import { callHttp, isOk, mayHaveActed, type HttpAnswer, type HttpCall } from './http';

export type RetryRules = {
	/** The provider takes a repeat of this call for the same call, so any failure can be retried. */
	isDeduplicated?: boolean;
	/** Recognises throttling that does not come as a 429. */
	isThrottled?: (answer: HttpAnswer) => boolean;
};

const ATTEMPTS = 3;
/** The caller is waiting, and by default gives up after 30 seconds. */
const RETRY_WINDOW_MS = 10_000;

/** Repeats only what certainly did nothing or what the provider deduplicates. Never throws. */
export async function callService(call: HttpCall, rules: RetryRules = {}): Promise<HttpAnswer> {
	const deadline = Date.now() + RETRY_WINDOW_MS;
	let wasInDoubt = false;
	for (let attempt = 1; ; attempt++) {
		const answer = { ...(await callHttp(call)), wasInDoubt };
		if (isOk(answer)) return answer;
		const wasTurnedAway =
			answer.status === 429 || neverArrived(answer.cause ?? '') || rules.isThrottled?.(answer);
		const isInDoubt = mayHaveActed({ ...answer, wasInDoubt: false });
		const delay = retryDelayMs(attempt, answer.retryAfter ?? '', Date.now(), Math.random());
		const mayRepeat = wasTurnedAway || (isInDoubt && rules.isDeduplicated);
		if (!mayRepeat || attempt === ATTEMPTS || !delay || Date.now() + delay > deadline)
			return answer;
		wasInDoubt ||= isInDoubt;
		await sleep(delay);
	}
}
