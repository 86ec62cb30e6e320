import { setTimeout as sleep } from 'node:timers/promises';
import { retryDelayMs } from '../../../core/retry';
import { monotonic, now } from '../platform/clock';
import { callHttp, isOk, mayHaveActed, type HttpAnswer, type HttpCall } from '../platform/http';
import type { Lease } from '../platform/lease';

export type RetryRules = {
	/** The provider takes a repeat of this call for the same call, so any failure can be retried. */
	isDeduplicated?: boolean;
	/** Recognises throttling that does not come as a 429. */
	isThrottled?: (answer: HttpAnswer) => boolean;
};

const ATTEMPTS = 3;
/** The caller is waiting, and by default gives up after 30 seconds. */
const RETRY_WINDOW_MS = 10_000;

/**
 * Repeats only what certainly did nothing or what the provider deduplicates. Throws only if `lease`
 * is lost or cannot be confirmed. A call that changes nothing needs no lease.
 */
export async function callService(
	lease: Lease | undefined,
	call: HttpCall,
	rules: RetryRules = {},
): Promise<HttpAnswer> {
	const deadline = monotonic() + RETRY_WINDOW_MS;
	let wasInDoubt = false;
	for (let attempt = 1; ; attempt++) {
		await lease?.confirm();
		const answer = { ...(await callHttp(call)), wasInDoubt };
		if (isOk(answer)) return answer;
		const wasTurnedAway =
			answer.status === 429 || answer.wasNeverSent || rules.isThrottled?.(answer);
		const isInDoubt = mayHaveActed({ ...answer, wasInDoubt: false });
		const delay = retryDelayMs(attempt, answer.retryAfter ?? '', now(), Math.random());
		const mayRepeat = wasTurnedAway || (isInDoubt && rules.isDeduplicated);
		if (!mayRepeat || attempt === ATTEMPTS || !delay || monotonic() + delay > deadline)
			return answer;
		wasInDoubt ||= isInDoubt;
		await sleep(delay);
	}
}
