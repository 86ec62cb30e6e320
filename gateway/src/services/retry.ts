import { setTimeout as sleep } from 'node:timers/promises';
import { askedWaitMs, retryDelayMs } from '../../../core/retry';
import { monotonic, now } from '../platform/clock';
import { callHttp, isOk, mayHaveActed, type HttpAnswer, type HttpCall } from '../platform/http';
import type { Lease } from '../platform/lease';
import { viaProxy } from '../platform/network';
import { serverOf, slowDown, speedUp, waitForTurn } from './pace';

export type RetryRules = {
	/** The provider takes a repeat of this call for the same call, so any failure can be retried. */
	isDeduplicated?: boolean;
	/** Recognises throttling that does not come as a 429. */
	isThrottled?: (answer: HttpAnswer) => boolean;
	retryWithinMs?: number;
};

/** The caller is waiting, and by default gives up after 30 seconds. */
const RETRY_WINDOW_MS = 10_000;
/** How far into that time each retry comes, unless the provider says when. A restart takes seconds. */
const RETRY_POINTS = [0.2, 0.8];

/**
 * Repeats only what certainly did nothing or what the provider deduplicates. Throws only if `lease`
 * is lost or cannot be confirmed. A call that changes nothing needs no lease.
 */
export async function callService(
	lease: Lease | undefined,
	call: HttpCall,
	{ isDeduplicated, isThrottled, retryWithinMs = RETRY_WINDOW_MS }: RetryRules = {},
): Promise<HttpAnswer> {
	const startedAt = monotonic();
	const server = serverOf(call.url);
	let wasInDoubt = false;
	for (let attempt = 1; ; attempt++) {
		await waitForTurn(server, retryWithinMs - (monotonic() - startedAt));
		await lease?.confirm();
		const sentAt = monotonic();
		const answer = await callHttp(call, viaProxy);
		const isInDoubt = mayHaveActed(answer);
		answer.wasInDoubt = wasInDoubt && !answer.isReplay;
		answer.isThrottled = answer.status === 429 || isThrottled?.(answer);
		if (answer.isThrottled) slowDown(server, sentAt, askedWaitMs(answer.retryAfter ?? '', now()));
		else if (isOk(answer)) speedUp(server, sentAt);
		if (isOk(answer) || answer.isReplay || attempt > RETRY_POINTS.length) return answer;

		const wasTurnedAway = answer.isThrottled || answer.wasNeverSent;
		const shortest = retryDelayMs(attempt, answer.retryAfter ?? '', now(), Math.random());
		if (!shortest || !(wasTurnedAway || (isInDoubt && isDeduplicated))) return answer;
		const spent = monotonic() - startedAt;
		const point = answer.retryAfter ? 0 : RETRY_POINTS[attempt - 1] + Math.random() / 10;
		const delay = Math.max(shortest, point * retryWithinMs - spent);
		if (spent + delay > retryWithinMs) return answer;
		wasInDoubt ||= isInDoubt;
		await sleep(delay);
	}
}
