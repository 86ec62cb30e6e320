import { z } from 'zod';
import { HermesError } from '../../../../core/error';
import { canonicalJson, type JsonObject } from '../../../../core/json';
import { checkAddress } from '../../../../core/limits';
import { addQuery, joinUrl, pathBelow } from '../../../../core/url';
import { baseUrl, duration } from '../../platform/config/values';
import { isOk } from '../../platform/http';
import { environmentName } from '../../policy/caller';
import { answerLanguage } from '../../policy/cel';
import { compileExpression, type Expression } from '../../policy/celExpression';
import { compiledBy } from '../../policy/schema';
import type { ExecutionOutcome } from '../../records/executions/row';
import { doubtAbout, noSuccess } from '../answer';
import { callSigned, signInFailure, type SignedAnswer, type TokenSource } from '../oauth';
import { detailsOf, done, failureOf, forNowIf, notDone } from '../outcome';
import { callService } from '../retry';
import { byRepeating, type Attempt, type Prepared } from '../service';
import { formOf } from './form';
import type { Parts } from './layout';
import { oauth2Settings } from './signIn';

export const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

const answerCondition = compiledBy((text) =>
	compileExpression(answerLanguage, text, ['bool']),
).optional();
/** An API has these keys, and a route can replace either. */
export const answerKeys = { succeeds_when: answerCondition, fails_when: answerCondition };

export const bodyFormat = z.enum(['json', 'form'], 'must be json or form');

export const apiSettings = z.strictObject({
	base_url: baseUrl,
	headers: z.preprocess((value) => value ?? {}, z.record(z.string().toLowerCase(), z.string())),
	timeout: duration.prefault('20s'),
	idempotency_header: z
		.string()
		.trim()
		.toLowerCase()
		.regex(/^[\w-]+$/, 'must be the name of a header, such as X-Idempotency-Key')
		.optional(),
	honours_idempotency_key: z.boolean().default(false),
	environment: environmentName.optional(),
	/** By default true with `openapi`, so that only the chosen operations can be reached. */
	named_routes_only: z.boolean().optional(),
	body: bodyFormat.default('json'),
	oauth2: oauth2Settings.optional(),
	openapi: z.string().trim().min(1).optional(),
	operations: z.preprocess((value) => [value ?? []].flat(), z.array(z.string().trim().min(1))),
	...answerKeys,
});
export type Api = z.output<typeof apiSettings> & { name: string; getToken?: TokenSource };
type ApiCall = Partial<Pick<Parts, 'lists' | 'headers' | 'body' | 'json' | 'form'>> & {
	method: string;
	/** It changes nothing, which the method alone does not tell. */
	isRead: boolean;
	/** The headers in which the API's own description wants an idempotency key. */
	keyHeaders?: string[];
	path: string;
	query: JsonObject;
	contentType?: string;
	accept?: string;
	/** The fields whose values come from the config or the API's file. */
	filledIn?: JsonObject;
};

const KEY_HEADER =
	/idempoten(?:t|ce|cy)(?:[_-]?(?:key|token|id))?$|^(?:paypal|repeatability)-request-id$/;

/** Whether a header, named in lower case, is one by which the API knows a call that it has had before. */
export function isKeyHeader(
	{ idempotency_header }: Pick<Api, 'idempotency_header'>,
	name: string,
): boolean {
	return name === idempotency_header || KEY_HEADER.test(name);
}

/** A server that is told to expect a form would misread JSON. */
export function formHeaderFault({ name, headers, body }: Api): string | undefined {
	const isForForm = /^\s*(?:application\/x-www-form-urlencoded|multipart\/)/i.test(
		headers['content-type'] ?? '',
	);
	if (!isForForm || body === 'form') return undefined;
	return `services.custom_api.apis.${name}.headers has the Content-Type of a form, but the gateway sends JSON. Remove that header, and set body: form if the API wants one.`;
}

function apiOutcome(api: Api, isRead: boolean, answer: SignedAnswer): ExecutionOutcome {
	const { status, headers, body, cause, signInError } = answer;
	if (signInError && !answer.wasInDoubt) return signInFailure(signInError);
	const says = (condition: Expression | undefined): boolean =>
		status > 0 && !cause && condition?.evaluate({ status: BigInt(status), body }) === true;
	const [succeeds, fails] = [says(api.succeeds_when), says(api.fails_when)];
	if (succeeds && fails)
		return noSuccess(
			api.name,
			isRead,
			answer,
			'a reply that meets both succeeds_when and fails_when',
		);
	if (succeeds) return done({ status, headers, body });
	// A refusal of a repeat says nothing about the first call.
	if (fails && !answer.wasInDoubt) {
		const message = `${api.name} answered HTTP ${status} with a reply that meets fails_when.`;
		return forNowIf(answer, notDone('SERVICE_ERROR', message, detailsOf(answer)));
	}
	if (!isOk(answer)) return failureOf(api.name, isRead, answer);
	if (cause && isRead)
		return notDone('SERVICE_ERROR', `The reply of ${api.name} could not be read (${cause}).`);
	const doubt = fails
		? 'a refusal of a second try'
		: api.succeeds_when
			? 'a reply that does not meet succeeds_when'
			: doubtAbout(isRead, answer);
	return doubt
		? noSuccess(api.name, isRead, answer, doubt)
		: done({ status, headers, body, body_error: cause });
}

export function prepareCall(
	api: Api,
	{ method, isRead, keyHeaders = [], query, body, json, contentType, accept, ...call }: ApiCall,
	unused: string[],
): Prepared {
	const path = pathBelow(call.path);
	if (path instanceof HermesError) throw path;
	const { lists = [], filledIn = {} } = call;
	const start = lists.length > 0 ? path + (path.includes('?') ? '&' : '?') + lists.join('&') : path;
	const address = checkAddress(start) ?? addQuery(start, query);
	if (address instanceof HermesError) throw address;
	const url = joinUrl(api.base_url, address);
	const form = api.body === 'form' && body !== undefined ? (call.form ?? formOf(body)) : undefined;
	const own = Object.keys(call.headers ?? {}).length > 0 && { headers: call.headers };
	const request = { method, url, ...own, ...(form ? { form } : { body }) };
	const type = form ? 'application/x-www-form-urlencoded' : body !== undefined && contentType;
	const formFault = body !== undefined && formHeaderFault(api);
	if (formFault) throw new HermesError('SERVICE_NOT_CONFIGURED', formFault);
	const isDeduplicated = api.honours_idempotency_key;
	const keyed = ['idempotency-key', api.idempotency_header ?? [], keyHeaders].flat();
	async function perform({
		executionId,
		correlationId,
		lease,
		retryWithinMs,
	}: Attempt): Promise<ExecutionOutcome> {
		// Not the caller's own key, which another caller may be using too.
		const headers = {
			...(accept && { accept }),
			...call.headers,
			...api.headers,
			...(type && { 'content-type': type }),
			...Object.fromEntries(keyed.map((name) => [name, executionId])),
			'x-correlation-id': correlationId,
		};
		const sent = { json, timeoutMs: api.timeout, ...request, headers };
		const rules = { isDeduplicated, retryWithinMs };
		const answer = await (api.getToken
			? callSigned(api.getToken, lease, sent, rules)
			: callService(lease, sent, rules));
		return apiOutcome(api, isRead, answer);
	}
	// An approval must not outlive a change to what is filled in.
	const filled = Object.keys(filledIn).length > 0 ? ` ${canonicalJson(filledIn)}` : '';
	return {
		request,
		destination: `${method} ${joinUrl(api.base_url, path)}${filled}`,
		environment: api.environment,
		isApiCall: true,
		unused,
		perform,
		settle: isDeduplicated ? byRepeating(perform) : undefined,
	};
}
