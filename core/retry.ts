import { isObject } from './json';
import { errorCodeOf, type HttpReply } from './response';

const CALL_PACE: Pace = { shortestMs: 250, share: 1, longestMs: Infinity };
const LONGEST_DELAY_MS = 60_000;
/** The last two are what Cloudflare answers in place of the first two. */
const PROXY_GAVE_UP = [502, 504, 520, 524];
// These can only come before a request is written, or from a peer that turns a certificate down.
const NEVER_SENT =
	/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CONNECT_TIMEOUT|ERR_INVALID_|INVALID_ARG|_CERT|CERT_|LEAF_SIGNATURE/;

/**
 * Whether a network error shows that the request cannot have arrived. A reset, an unreachable host
 * or a TLS error can also end an open connection, so it counts only if it came while connecting.
 */
export function neverArrived(code: string, wasConnecting: boolean): boolean {
	return wasConnecting || NEVER_SENT.test(code);
}

/** A 409 that names no other conflict means that the first request is still running. */
function isInFlight({ statusCode, body }: HttpReply): boolean {
	return statusCode === 409 && /^$|progress|flight|in_use|running/i.test(errorCodeOf(body));
}

/** Whether a reply leaves open if the action ran. A proxy that gave up knows nothing of that. */
export function leavesInDoubt(reply: HttpReply): boolean {
	const { statusCode, body } = reply;
	if (!PROXY_GAVE_UP.includes(statusCode)) return isInFlight(reply);
	const isOwnResult =
		isObject(body) &&
		body.success === false &&
		(body.status === 'failed' || errorCodeOf(body) !== '');
	return !isOwnResult;
}

export function isRetryable(reply: HttpReply): boolean {
	return [408, 429].includes(reply.statusCode) || reply.statusCode >= 500 || isInFlight(reply);
}

/** `share` is the part of the time spent failing so far that the next wait takes. */
export type Pace = { shortestMs: number; share: number; longestMs: number };

/** The one backoff: the longer something has been failing, the longer the wait before the next try. */
export function backoffMs({ shortestMs, share, longestMs }: Pace, failingForMs: number): number {
	return Math.min(Math.max(Math.round(failingForMs * share), shortestMs), longestMs);
}

/** What a Retry-After header asks for, in seconds or as a date. 0 if it cannot be read. */
export function askedWaitMs(retryAfter: string, now: number): number {
	const asked = /^[\d.]+$/.test(retryAfter)
		? Number(retryAfter) * 1000
		: Date.parse(retryAfter) - now;
	return Math.max(asked || 0, 0);
}

/**
 * How long to wait after attempt number `attempt`, or undefined if the server asks for longer than
 * a call should be held. `jitter` is between 0 and 1.
 */
export function retryDelayMs(
	attempt: number,
	retryAfter: string,
	now: number,
	jitter: number,
): number | undefined {
	// Counted from the attempts, so that a slow answer or a Retry-After does not stretch later waits.
	const failingForMs = CALL_PACE.shortestMs * 2 ** (attempt - 1);
	const delay = Math.max(
		askedWaitMs(retryAfter, now),
		backoffMs(CALL_PACE, failingForMs) * (0.5 + jitter),
	);
	return delay > LONGEST_DELAY_MS ? undefined : delay;
}
