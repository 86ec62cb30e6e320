import type { FastifyReply } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import type { Reply } from '../../flows/actions/reply';
import { logRefusal } from '../../platform/log';

declare module 'fastify' {
	interface FastifyInstance {
		gateway: Gateway;
	}
}

// Any other refusal is about the action, and is a 422.
const HTTP_STATUS: Record<string, number> = {
	BAD_REQUEST: 400,
	INVALID_JSON: 400,
	AMBIGUOUS_INPUT: 400,
	AUTHENTICATION_FAILED: 401,
	FORBIDDEN: 403,
	ENVIRONMENT_MISMATCH: 403,
	BLOCKED_ACTION: 403,
	APPROVAL_REQUIRED: 403,
	APPROVAL_REJECTED: 403,
	APPROVAL_EXPIRED: 403,
	NOT_FOUND: 404,
	REQUEST_IN_PROGRESS: 409,
	ALREADY_DECIDED: 409,
	ALREADY_WAITING: 409,
	FACTS_OUTDATED: 409,
	INPUT_TOO_LARGE: 413,
	LIMIT_EXCEEDED: 429,
	RATE_LIMITED: 429,
	INTERNAL_ERROR: 500,
	GATEWAY_PAUSED: 503,
	LOOKUP_FAILED: 503,
	STORE_UNAVAILABLE: 503,
};

export function deliver(
	reply: FastifyReply,
	{ result, refusalCode, isReplay }: Reply,
): FastifyReply {
	if (refusalCode) {
		const status = HTTP_STATUS[refusalCode] ?? 422;
		const { caller, routeOptions } = reply.request;
		reply.code(status);
		if (status === 401) reply.header('WWW-Authenticate', 'Bearer realm="hermes"');
		logRefusal(reply.server.gateway, result, {
			endpoint: routeOptions.url,
			status,
			caller: caller?.name,
		});
	}
	const wait = refusalCode && result.error?.details.retry_after;
	if (wait) reply.header('Retry-After', wait);
	if (isReplay) reply.header('Idempotent-Replayed', 'true');
	return reply.send(result);
}
