import type {
	IExecuteSingleFunctions,
	IHttpRequestMethods,
	IHttpRequestOptions,
} from 'n8n-workflow';
import { ENDPOINTS, isExecuteEndpoint } from '../../core/api';
import { HermesError } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import { isObject, type Json } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import { addQuery, pathBelow, plainPath } from '../../core/url';
import { startPlan, type PlannedRequest, type Step } from '../plan';
import { applyPolicy } from './applyPolicy';
import { validateActions } from './validateActions';

function jsonText(context: IExecuteSingleFunctions, parameter: string): string {
	const value = context.getNodeParameter(parameter, '') ?? '';
	return typeof value === 'string' ? value.trim() : JSON.stringify(value);
}

function readPath(context: IExecuteSingleFunctions): string | HermesError {
	const query = parseJson(jsonText(context, 'queryParameters') || '{}', 'Query Parameters');
	if (query instanceof HermesError) return query;
	if (!isObject(query)) {
		return new HermesError('VALIDATION_ERROR', 'Query Parameters must be a JSON object.');
	}
	const path = pathBelow(String(context.getNodeParameter('endpoint', '')));
	return path instanceof HermesError ? path : addQuery(path, query);
}

function executeEndpointAt(baseUrl: string, path: string): string | undefined {
	// The base URL can supply the first part of the endpoint.
	const whole = plainPath(`${baseUrl}/${path}`);
	return [ENDPOINTS.execute, ENDPOINTS.executeApproved].find((endpoint) =>
		whole.endsWith(endpoint.replace('/v1', '')),
	);
}

/** The request as written, unless the policy sent it to the dry run or needs the API to verify. */
function afterPolicy(step: Step, raw: PlannedRequest, body: Json): PlannedRequest | undefined {
	if (!step.request || !isExecuteEndpoint(step.request.endpoint)) return step.request;
	if (!step.approvalRule || !isObject(body) || body.requires_approval === true) return raw;
	return { ...raw, body: JSON.stringify({ ...body, requires_approval: true }) };
}

/** preSend: builds the raw request, and puts one for an execute endpoint through the policy. */
export async function planRawRequest(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	const method = String(
		this.getNodeParameter('httpMethod', 'GET'),
	).toUpperCase() as IHttpRequestMethods;
	const text = method === 'GET' ? '' : jsonText(this, 'requestBody');
	const body = parseJson(text || '{}', 'Request Body');
	const path = readPath(this);
	if (path instanceof HermesError || body instanceof HermesError) {
		plan.steps = [
			{ outcome: refusalOutcome((path instanceof HermesError ? path : body) as HermesError) },
		];
		return request;
	}
	plan.endpoint = executeEndpointAt(plan.run.credential.baseUrl, path) ?? '';
	const raw = { method, path, endpoint: plan.endpoint, body: text || undefined };
	const step: Step = { draft: body };
	plan.steps = [step];
	if (plan.endpoint) await applyPolicy(await validateActions(request));
	step.request = plan.endpoint ? afterPolicy(step, raw, body) : raw;
	return request;
}
