import { z } from 'zod';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import { baseUrl, section } from '../../platform/config/values';
import { isOk, type HttpAnswer } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, failureOf, inDoubt, withRemedy } from '../outcome';
import { callService } from '../retry';
import type { Attempt } from '../service';

export const settings = section({
	access_token: z.string().trim().optional(),
	api_version: z
		.string()
		.regex(/^\d{4}-\d\d$/, 'must be a dated version, such as 2026-03')
		.default('2026-03'),
	base_url: baseUrl.default('https://api.hubapi.com'),
});
export type Account = z.output<typeof settings>;
export type Request = { method: string; url: string; body?: Json };

const REMEDIES: Record<number, string> = {
	400: 'Check the names and values of the properties.',
	401: 'The key is wrong or was revoked. Set a new one in services.crm.access_token.',
	403: 'The key needs the scopes crm.objects.contacts.read and crm.objects.contacts.write.',
	409: 'Another contact already has this email address.',
	429: 'Too many requests were made. Try again later.',
};

export function requestTo(account: Account, method: string, path: string, body?: Json): Request {
	const url = joinUrl(account.base_url, `/crm/objects/${account.api_version}/${path}`);
	return { method, url, body };
}

export function call(account: Account, request: Request, attempt?: Attempt): Promise<HttpAnswer> {
	return callService(
		attempt?.lease,
		{
			...request,
			headers: { authorization: `Bearer ${account.access_token}` },
		},
		{ retryWithinMs: attempt?.retryWithinMs },
	);
}

export function recordIn(answer: HttpAnswer): (JsonObject & { id: string }) | undefined {
	if (!isOk(answer) || !isObject(answer.body)) return undefined;
	const id = textOf(answer.body.id);
	return id ? { ...answer.body, id } : undefined;
}

export function failure(method: string, answer: HttpAnswer): ExecutionOutcome {
	return withRemedy(failureOf('HubSpot', method === 'GET', answer), REMEDIES[answer.status]);
}

export async function write(
	account: Account,
	attempt: Attempt,
	request: Request,
	resultFor: (id: string) => JsonObject,
): Promise<ExecutionOutcome> {
	const answer = await call(account, request, attempt);
	if (!isOk(answer)) return failure(request.method, answer);
	const record = recordIn(answer);
	return record ? done(resultFor(record.id)) : inDoubt("HubSpot's reply named no record.");
}
