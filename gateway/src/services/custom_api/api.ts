import { z } from 'zod';
import { HermesError } from '../../../../core/error';
import type { Json, JsonObject } from '../../../../core/json';
import { addQuery, joinUrl, pathBelow } from '../../../../core/url';
import { baseUrl, duration } from '../../platform/config/values';
import { isOk } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, failureOf, notDone } from '../outcome';
import { callService } from '../retry';
import { byRepeating, type Attempt, type Prepared } from '../service';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

export const apiSettings = z.strictObject({
	base_url: baseUrl,
	headers: z.preprocess((value) => value ?? {}, z.record(z.string().toLowerCase(), z.string())),
	timeout: duration.prefault('20s'),
	honours_idempotency_key: z.boolean().default(false),
	named_routes_only: z.boolean().default(false),
});
export type Api = z.output<typeof apiSettings> & { name: string };
export type ApiCall = { method: string; path: string; query: JsonObject; body?: Json };

export function prepareCall(
	api: Api,
	{ method, query, body, ...call }: ApiCall,
	unused: string[],
): Prepared {
	const path = pathBelow(call.path);
	if (path instanceof HermesError) throw path;
	const request = { method, url: joinUrl(api.base_url, addQuery(path, query)), body };
	const isDeduplicated = api.honours_idempotency_key;
	async function perform({
		executionId,
		correlationId,
		lease,
	}: Attempt): Promise<ExecutionOutcome> {
		// Not the caller's own key, which another caller may be using too.
		const headers = {
			...api.headers,
			'idempotency-key': executionId,
			'x-correlation-id': correlationId,
		};
		const answer = await callService(
			lease,
			{ ...request, headers, timeoutMs: api.timeout },
			{ isDeduplicated },
		);
		if (!isOk(answer)) return failureOf(api.name, method, answer);
		if (answer.cause && method === 'GET') {
			return notDone(
				'SERVICE_ERROR',
				`The reply of ${api.name} could not be read (${answer.cause}).`,
			);
		}
		return done({ status: answer.status, body: answer.body, body_error: answer.cause });
	}
	return { request, unused, perform, settle: isDeduplicated ? byRepeating(perform) : undefined };
}
