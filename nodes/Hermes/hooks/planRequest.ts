import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { startPlan } from './plan';

/** preSend: for an operation that only reads from the API. */
export async function planRequest(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	plan.steps = [{ request: { method: 'GET', path: request.url, endpoint: request.url } }];
	return request;
}
