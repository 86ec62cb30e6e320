import { errorCodeOf, type HttpReply } from './response';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 60_000;
const NEVER_SENT =
	/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CONNECT_TIMEOUT|ERR_INVALID_|INVALID_ARG|_CERT|CERT_|LEAF_SIGNATURE|EPROTO\b/;

/** Whether a network error's code shows that the request cannot have arrived. */
export function neverArrived(code: string): boolean {
	return NEVER_SENT.test(code);
}

/** A 409 that names no other conflict means that the first request is still running. */
export function isInFlight({ statusCode, body }: HttpReply): boolean {
	return statusCode === 409 && /^$|progress|flight|in_use|running/i.test(errorCodeOf(body));
}

export function isRetryable(reply: HttpReply): boolean {
	return [408, 429].includes(reply.statusCode) || reply.statusCode >= 500 || isInFlight(reply);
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
	const asked = /^[\d.]+$/.test(retryAfter)
		? Number(retryAfter) * 1000
		: Date.parse(retryAfter) - now;
	const delay = Math.max(asked || 0, FIRST_DELAY_MS * 2 ** (attempt - 1) * (0.5 + jitter));
	return delay > LONGEST_DELAY_MS ? undefined : delay;
}
