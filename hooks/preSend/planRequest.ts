import type { IExecuteSingleFunctions, IHttpRequestOptions, PreSendAction } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import type { JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import { addQuery } from '../../core/url';
import { planOf, startPlan, type PlannedRequest } from '../plan';

/** preSend: for an operation that reads no action, and sends the request of its routing. */
export async function planRequest(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	// Not one of the six endpoints, so a `status` in the answer belongs to the record.
	plan.endpoint = '';
	plan.isFromFields = true;
	plan.steps = [{ request: { method: request.method ?? 'GET', path: request.url, endpoint: '' } }];
	return request;
}

/** preSend: puts a parameter in place of the path's `{id}`. */
export function withId(parameter: string): PreSendAction {
	return async function (request) {
		const plan = planOf(request);
		const id = String(this.getNodeParameter(parameter, '') ?? '').trim();
		const planned = plan.steps[0].request as PlannedRequest;
		const fault = new HermesError('VALIDATION_ERROR', 'The ID is empty, or is not an ID.');
		if (/^[\w-]+$/.test(id)) planned.path = planned.path.replace('{id}', id);
		else plan.steps = [{ outcome: refusalOutcome(fault) }];
		return request;
	};
}

/** preSend: makes the request a filtered list, read page by page. */
export async function asList(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = planOf(request);
	const [step] = plan.steps;
	const planned = step.request as PlannedRequest;
	const filters = Object.entries(this.getNodeParameter('filters', {}) as JsonObject).filter(
		([, value]) => value,
	);
	const path = addQuery(planned.path, {
		...Object.fromEntries(filters.map(([name, value]) => [name, String(value)])),
		status: String(this.getNodeParameter('status', '')) || undefined,
	});
	if (path instanceof HermesError) plan.steps = [{ outcome: refusalOutcome(path) }];
	else planned.path = path;
	const wantsAll = this.getNodeParameter('returnAll', false);
	step.mostRecords = wantsAll ? Infinity : Number(this.getNodeParameter('limit', 50));
	return request;
}
