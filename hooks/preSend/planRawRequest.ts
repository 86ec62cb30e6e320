import type {
	IExecuteSingleFunctions,
	IHttpRequestMethods,
	IHttpRequestOptions,
} from 'n8n-workflow';
import { ASK_AND_RUN, ENDPOINTS, MCP_ENDPOINT } from '../../core/api';
import { HermesError } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import { isObject, type Json } from '../../core/json';
import { toolCallsIn } from '../../core/mcp/calls';
import { refusalOutcome } from '../../core/result';
import { addQuery, pathBelow, plainPath } from '../../core/url';
import { startPlan, type PlannedRequest, type Step } from '../plan';
import { applyPolicy } from './applyPolicy';
import { judgeToolCalls } from './judgeToolCalls';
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

/** The endpoint that the request amounts to if it is one that carries out actions, or else ''. */
function actingEndpointAt(baseUrl: string, path: string, body: Json): string {
	// The base URL can supply the first part of the endpoint.
	const whole = plainPath(`${baseUrl}/${path}`);
	const isAt = (endpoint: string): boolean => whole.endsWith(endpoint.replace('/v1', ''));
	const followUp = isObject(body) ? body.on_approval : undefined;
	if (isAt(ENDPOINTS.approvals) && followUp && followUp !== 'report') return ASK_AND_RUN;
	return [ENDPOINTS.execute, ENDPOINTS.executeApproved, MCP_ENDPOINT].find(isAt) ?? '';
}

/** The request as written, unless the policy sent it to the dry run or needs the API to verify. */
function asWritten(step: Step, raw: PlannedRequest, body: Json): Step {
	const { request, reconsider } = step;
	if (reconsider) {
		return { ...step, reconsider: (apiRoutes) => asWritten(reconsider(apiRoutes), raw, body) };
	}
	if (!request || request.endpoint === ENDPOINTS.dryRun) return step;
	const isAsking = raw.endpoint === ASK_AND_RUN;
	if (isAsking || !step.approvalRule || !isObject(body) || body.requires_approval === true) {
		return { ...step, request: raw };
	}
	const flagged = JSON.stringify({ ...body, requires_approval: true });
	return { ...step, request: { ...raw, body: flagged } };
}

/** preSend: builds the raw request, and puts one that can carry out an action through the policy. */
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
	plan.endpoint = actingEndpointAt(plan.run.credential.baseUrl, path, body);
	const raw = { method, path, endpoint: plan.endpoint, body: text || undefined };
	const calls = plan.endpoint === MCP_ENDPOINT ? toolCallsIn(body) : [];
	if (calls.length > 0) {
		plan.steps = [judgeToolCalls(calls, raw, plan)];
	} else if (plan.endpoint === MCP_ENDPOINT || plan.endpoint === '') {
		plan.steps = [{ draft: body, request: { ...raw, endpoint: '' } }];
	} else {
		plan.steps = [{ draft: body }];
		await applyPolicy(await validateActions(request));
		plan.steps = plan.steps.map((step) => asWritten(step, raw, body));
	}
	return request;
}
