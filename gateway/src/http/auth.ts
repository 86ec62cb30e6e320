import type { FastifyRequest } from 'fastify';
import { foldName } from '../../../core/action';
import { ENDPOINTS } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { textOf } from '../../../core/json';
import type { Gateway } from '../gateway';
import { findCaller, type Caller, type Role } from '../keys/keys';
import { checkRate } from '../operations/rate';

declare module 'fastify' {
	interface FastifyRequest {
		caller: Caller;
	}
	interface FastifyContextConfig {
		/** Without it, an agent or approver key will do. */
		role?: Role;
	}
}

export function keyOf({ headers }: FastifyRequest): string {
	return /^Bearer +(.+)/i.exec(headers.authorization ?? '')?.[1] ?? textOf(headers['x-api-key']);
}

export async function authenticate(gateway: Gateway, request: FastifyRequest): Promise<void> {
	const key = keyOf(request);
	const caller = await findCaller(gateway.db, key);
	if (!caller) {
		const message =
			'The API key is missing, wrong or revoked. Make one with: hermes-gateway keys create';
		throw new HermesError('AUTHENTICATION_FAILED', message);
	}
	// Before the caller is set, so that a flood writes nothing to the audit log.
	checkRate(key, gateway.config.requests.per_minute);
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
	request.caller = caller;
	const named = foldName(textOf(request.headers['x-hermes-environment']));
	if (named && caller.environment && named !== caller.environment) {
		const message = `This key is for ${caller.environment}, but the request names another environment.`;
		throw new HermesError('ENVIRONMENT_MISMATCH', message);
	}
}
