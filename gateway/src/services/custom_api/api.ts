import { z } from 'zod';
import { HermesError } from '../../../../core/error';
import type { Json, JsonObject } from '../../../../core/json';
import { addQuery, joinUrl, pathBelow } from '../../../../core/url';
import { baseUrl, duration } from '../../platform/config/values';
import { isOk, type HttpAnswer } from '../../platform/http';
import { environmentName } from '../../policy/caller';
import { answerLanguage } from '../../policy/cel';
import { compileExpression, type Expression } from '../../policy/condition';
import { compiledBy } from '../../policy/schema';
import type { ExecutionOutcome } from '../../records/executions/row';
import { doubtAbout, noSuccess } from '../answer';
import { done, failureOf, notDone } from '../outcome';
import { callService } from '../retry';
import { byRepeating, type Attempt, type Prepared } from '../service';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

const answerCondition = compiledBy((text) =>
	compileExpression(answerLanguage, text, ['bool']),
).optional();
/** An API has these keys, and a route can replace either. */
export const answerKeys = { succeeds_when: answerCondition, fails_when: answerCondition };

export const apiSettings = z.strictObject({
	base_url: baseUrl,
	headers: z.preprocess((value) => value ?? {}, z.record(z.string().toLowerCase(), z.string())),
	timeout: duration.prefault('20s'),
	honours_idempotency_key: z.boolean().default(false),
	environment: environmentName.optional(),
	named_routes_only: z.boolean().default(false),
	...answerKeys,
});
export type Api = z.output<typeof apiSettings> & { name: string };
export type ApiCall = { method: string; path: string; query: JsonObject; body?: Json };

/** Bodies are sent as JSON, which a server that is told to expect a form would misread. */
export function formHeaderFault({ name, headers }: Api): string | undefined {
	if (
		!/^\s*(?:application\/x-www-form-urlencoded|multipart\/)/i.test(headers['content-type'] ?? '')
	)
		return undefined;
	return `services.custom_api.apis.${name}.headers has the Content-Type of a form, but the gateway sends JSON. Remove that header.`;
}

function apiOutcome(api: Api, method: string, answer: HttpAnswer): ExecutionOutcome {
	const { status, body, cause } = answer;
	const says = (condition: Expression | undefined): boolean =>
		status > 0 && !cause && condition?.evaluate({ status: BigInt(status), body }) === true;
	const [succeeds, fails] = [says(api.succeeds_when), says(api.fails_when)];
	if (succeeds && fails)
		return noSuccess(
			api.name,
			method,
			answer,
			'a reply that meets both succeeds_when and fails_when',
		);
	if (succeeds) return done({ status, body });
	// A refusal of a repeat says nothing about the first call.
	if (fails && !answer.wasInDoubt) {
		const message = `${api.name} answered HTTP ${status} with a reply that meets fails_when.`;
		return notDone('SERVICE_ERROR', message, { service_status: status, service_body: body });
	}
	if (!isOk(answer)) return failureOf(api.name, method, answer);
	if (cause && method === 'GET')
		return notDone('SERVICE_ERROR', `The reply of ${api.name} could not be read (${cause}).`);
	const doubt = fails
		? 'a refusal of a second try'
		: api.succeeds_when
			? 'a reply that does not meet succeeds_when'
			: doubtAbout(method, body);
	return doubt
		? noSuccess(api.name, method, answer, doubt)
		: done({ status, body, body_error: cause });
}

export function prepareCall(
	api: Api,
	{ method, query, body, ...call }: ApiCall,
	unused: string[],
): Prepared {
	const path = pathBelow(call.path);
	if (path instanceof HermesError) throw path;
	const address = addQuery(path, query);
	if (address instanceof HermesError) throw address;
	const request = { method, url: joinUrl(api.base_url, address), body };
	const formFault = body !== undefined && formHeaderFault(api);
	if (formFault) throw new HermesError('SERVICE_NOT_CONFIGURED', formFault);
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
		return apiOutcome(api, method, answer);
	}
	return {
		request,
		destination: `${method} ${joinUrl(api.base_url, path)}`,
		environment: api.environment,
		isApiCall: true,
		unused,
		perform,
		settle: isDeduplicated ? byRepeating(perform) : undefined,
	};
}
