import { z } from 'zod';
import { HermesError } from '../../../../core/error';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { addQuery, joinUrl, pathBelow } from '../../../../core/url';
import { baseUrl, duration, section } from '../../config/values';
import { callHttp, failureOf, isOk } from '../http';
import { done, invalidData, notDone, type Prepared, type Service } from '../service';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

const api = z.strictObject({
	base_url: baseUrl,
	headers: z.record(z.string().toLowerCase(), z.string()).nullish(),
	timeout: duration.prefault('20s'),
});
const settings = section({ apis: z.record(z.string(), api).nullish() });
type Api = z.output<typeof api>;

function prepare(apis: Map<string, Api>, data: JsonObject): Prepared {
	const name = textOf(data.api);
	const target = apis.get(name);
	if (!target) {
		const message = `No API is named "${name}". Add it under services.custom_api.apis in the gateway's config.`;
		throw new HermesError('SERVICE_NOT_CONFIGURED', message, { apis: [...apis.keys()] });
	}
	const method = textOf(data.method).toUpperCase();
	if (!METHODS.includes(method))
		throw invalidData(`data.method must be one of ${METHODS.join(', ')}.`);
	const path = pathBelow(textOf(data.path));
	if (path instanceof HermesError) throw path;
	const url = joinUrl(target.base_url, addQuery(path, isObject(data.query) ? data.query : {}));
	const request = { method, url, body: method === 'GET' ? undefined : data.body };
	return {
		request,
		async perform({ executionId, correlationId }) {
			const headers = {
				...target.headers,
				'idempotency-key': executionId,
				'x-correlation-id': correlationId,
			};
			const answer = await callHttp({ ...request, headers, timeoutMs: target.timeout });
			if (!isOk(answer)) return failureOf(name, method, answer);
			if (answer.cause && method === 'GET') {
				return notDone(
					'SERVICE_ERROR',
					`The reply of ${name} could not be read (${answer.cause}).`,
				);
			}
			return done({ status: answer.status, body: answer.body, body_error: answer.cause });
		},
	};
}

export const customApi: Service<z.output<typeof settings>> = {
	settings,
	operations(given) {
		const apis = new Map(Object.entries(given?.apis ?? {}));
		const lacks = apis.size === 0 ? 'services.custom_api.apis' : undefined;
		return { 'custom_api.request': { lacks, prepare: (data) => prepare(apis, data) } };
	},
};
