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
import { textParameter } from '../options';
import { startPlan, type PlannedRequest, type Step, type Plan } from '../plan';
import { contextOf } from './addContext';
import { applyPolicy } from './applyPolicy';
import { judgeToolCalls } from './judgeToolCalls';
import { validateActions } from './validateActions';

function readPath(context: IExecuteSingleFunctions): string | HermesError {
	const query = parseJson(
		textParameter(context, 'queryParameters').trim() || '{}',
		'Query Parameters',
	);
	if (query instanceof HermesError) return query;
	if (!isObject(query)) {
		return new HermesError('VALIDATION_ERROR', 'Query Parameters must be a JSON object.');
	}
	const path = pathBelow(String(context.getNodeParameter('endpoint', '')));
	return path instanceof HermesError ? path : addQuery(path, query);
}

function isAt(baseUrl: string, path: string, endpoint: string): boolean {
	// The base URL can supply the first part of the endpoint.
	return plainPath(`${baseUrl}/${path}`).endsWith(endpoint.replace('/v1', ''));
}

/** An action's body has the node's own context or none, since an agent may have written the body. */
function withOwnContext(
	{ run, context }: Plan,
	path: string,
	text: string,
	body: Json,
): [string, Json] {
	const isAction = Object.values(ENDPOINTS).some((endpoint) =>
		isAt(run.credential.baseUrl, path, endpoint),
	);
	if (!isAction || !text || !isObject(body) || !(context || 'context' in body)) return [text, body];
	const own = { ...body, context };
	return [JSON.stringify(own), own];
}

/** The endpoint that the request amounts to if it is one that carries out actions, or else ''. */
function actingEndpointAt(baseUrl: string, path: string, body: Json): string {
	const isHere = (endpoint: string): boolean => isAt(baseUrl, path, endpoint);
	const followUp = isObject(body) ? body.on_approval : undefined;
	if (isHere(ENDPOINTS.approvals) && followUp && followUp !== 'report') return ASK_AND_RUN;
	return [ENDPOINTS.execute, ENDPOINTS.executeApproved, MCP_ENDPOINT].find(isHere) ?? '';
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
	plan.isFromFields = true;
	const method = String(
		this.getNodeParameter('httpMethod', 'GET'),
	).toUpperCase() as IHttpRequestMethods;
	const written = method === 'GET' ? '' : textParameter(this, 'requestBody').trim();
	const parsed = parseJson(written || '{}', 'Request Body');
	const path = readPath(this);
	const context = contextOf(this, plan.run);
	if (
		path instanceof HermesError ||
		parsed instanceof HermesError ||
		context instanceof HermesError
	) {
		const fault = [path, parsed, context].find((part) => part instanceof HermesError);
		plan.steps = [{ outcome: refusalOutcome(fault as HermesError) }];
		return request;
	}

	plan.context = context;
	const [text, body] = withOwnContext(plan, path, written, parsed);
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
