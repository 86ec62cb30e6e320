import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { foldName } from '../../../../core/action';
import { ENDPOINTS } from '../../../../core/api';
import { HermesError } from '../../../../core/error';
import { textOf } from '../../../../core/json';
import { isLoopback } from '../../../../core/url';
import type { Gateway } from '../../flows/gateway';
import { callerWithKey } from '../../flows/people/identify';
import { timesSetBack } from '../../platform/clock';
import { environmentOf, type Caller, type Role } from '../../policy/caller';

declare module 'fastify' {
	interface FastifyRequest {
		caller: Caller;
	}
	interface FastifyInstance {
		/** Counts each call of a batch against the key's rate, and throws unless all of them fit. */
		checkBatchRate(request: FastifyRequest, calls: number): Promise<void>;
	}
	interface FastifyContextConfig {
		/** Without it, an agent or approver key will do. */
		role?: Role;
	}
}

export function keyOf({ headers }: FastifyRequest): string {
	return /^Bearer +(.+)/i.exec(headers.authorization ?? '')?.[1] ?? textOf(headers['x-api-key']);
}

/** The plugin goes by the time of day, so a clock that is set back must start a new count. */
export function rateLimitKey(who: string): string {
	return `${timesSetBack()} ${who}`;
}

const RATE_RULE = 'requests.per_minute';

type RateLimiter = ReturnType<FastifyInstance['createRateLimit']>;

async function checkRate(limiter: RateLimiter, request: FastifyRequest): Promise<void> {
	const limit = await limiter(request);
	if (limit.isAllowed || !limit.isExceeded) return;
	const retry_after = limit.ttlInSeconds;
	const message = `This key may send ${limit.max} requests a minute, so this one ran nothing. Send it again in ${retry_after} s.`;
	throw new HermesError('RATE_LIMITED', message, { rule: RATE_RULE, retry_after });
}

async function checkBatchRate(
	limiter: RateLimiter,
	request: FastifyRequest,
	calls: number,
): Promise<void> {
	// The request itself has paid for the first call.
	for (let counted = 1; counted < calls; counted++) {
		const limit = await limiter(request);
		if (limit.isAllowed || !limit.isExceeded) continue;
		// Nothing runs, so a smaller batch may still have what was left.
		for (let back = 0; back < counted; back++) await limiter(request, { refund: true });
		const retry_after = limit.ttlInSeconds;
		const remedy =
			calls > limit.max ? 'Send smaller batches.' : `Send it again in ${retry_after} s.`;
		const message = `This key may make ${limit.max} calls a minute, so this batch of ${calls} ran nothing. ${remedy}`;
		throw new HermesError('RATE_LIMITED', message, { rule: RATE_RULE, retry_after });
	}
}

const PROXY_HEADER = /^(?:forwarded|via|x-real-ip|x-forwarded-.*)$/;

/** A proxy on this machine connects from it too, but adds a header, keeps the public host or speaks HTTP/1.0. */
function isFromThisMachine({ socket, headers, hostname, raw }: FastifyRequest): boolean {
	return (
		/^(?:::1$|(?:::ffff:)?127\.)/.test(socket.remoteAddress ?? '') &&
		(isLoopback(hostname.toLowerCase()) || hostname === '0.0.0.0') &&
		raw.httpVersion !== '1.0' &&
		!Object.keys(headers).some((name) => PROXY_HEADER.test(name))
	);
}

async function authenticate(
	gateway: Gateway,
	limiter: RateLimiter,
	request: FastifyRequest,
): Promise<void> {
	const caller = await callerWithKey(gateway, keyOf(request));
	if (!caller) {
		const message =
			'The API key is missing, wrong or revoked. Make one on the People page, or with: hermes-gateway keys create';
		throw new HermesError('AUTHENTICATION_FAILED', message);
	}
	// Only accepted keys are counted, and before the caller is set, so that a flood is not audited.
	if (gateway.config.requests.per_minute) await checkRate(limiter, request);
	const { role } = request.routeOptions.config;
	if (role && role !== caller.role) {
		throw new HermesError(
			'FORBIDDEN',
			`This needs a key with the ${role} role, not the ${caller.role} role.`,
		);
	}
	// The credential test asks for the capabilities.
	if (!role && caller.role === 'worker' && request.routeOptions.url !== ENDPOINTS.capabilities) {
		throw new HermesError('FORBIDDEN', 'A key with the worker role can only claim routes.');
	}
	request.caller = { isRemote: !isFromThisMachine(request), ...caller };
	const named = foldName(textOf(request.headers['x-hermes-environment']));
	// A worker is always checked, or a staging workflow with an unmarked key would get production's actions.
	if (
		named &&
		(caller.environment || caller.role === 'worker') &&
		named !== environmentOf(caller)
	) {
		const message = `This key is for ${environmentOf(caller)}, but the request names another environment.`;
		throw new HermesError('ENVIRONMENT_MISMATCH', message);
	}
}

/** Every route of `app` then needs an API key, and has `request.caller`. */
export async function requireKey(app: FastifyInstance, gateway: Gateway): Promise<void> {
	await app.register(rateLimit, { global: false });
	const limiter = app.createRateLimit({
		max: () => gateway.config.requests.per_minute ?? Infinity,
		timeWindow: 60_000,
		keyGenerator: (request) => rateLimitKey(keyOf(request)),
	});
	app.decorate('checkBatchRate', async (request: FastifyRequest, calls: number) => {
		if (gateway.config.requests.per_minute) await checkBatchRate(limiter, request, calls);
	});
	app.decorateRequest('caller');
	app.addHook('onRequest', (request) => authenticate(gateway, limiter, request));
}
