import type { IExecuteSingleFunctions, IHttpRequestMethods } from 'n8n-workflow';
import {
	ASK_AND_RUN,
	ENDPOINTS,
	MCP_ENDPOINT,
	RESERVATIONS_ENDPOINT,
	WATCHED_CALLS_ENDPOINT,
} from '../../core/api';
import { CONTEXT_HEADER, contextHeader } from '../../core/context';
import { tidyDraft } from '../../core/envelope';
import { HermesError, invalidData } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import { fieldsOf, isObject, type Json, type JsonObject } from '../../core/json';
import { draftsOfCall, MCP_SERVICE, toolCallsIn, type ToolCall } from '../../core/mcp/calls';
import { addQuery, pathBelow, plainPath } from '../../core/url';
import { refused, type ApiRequest, type Asking, type Decision } from '../job';
import { textParameter } from '../options';
import type { Item } from '../run';
import { decideAll, gatherGrounds } from './applyPolicy';
import { decide } from './decide';
import { ASKS_NOBODY, lastPreSend, type Decided } from './hook';
import { checkEnvelope, contextOf } from './validateActions';

function readPath(n8n: IExecuteSingleFunctions): string | HermesError {
	const query = parseJson(textParameter(n8n, 'queryParameters').trim() || '{}', 'Query Parameters');
	if (query instanceof HermesError) return query;
	if (!isObject(query)) return invalidData('Query Parameters must be a JSON object.');
	const path = pathBelow(String(n8n.getNodeParameter('endpoint', '')));
	return path instanceof HermesError ? path : addQuery(path, query);
}

/** The endpoint that the request amounts to if it is one that carries out actions, or else ''. */
function actingEndpoint(isAt: (endpoint: string) => boolean, body: Json): string {
	const followUp = fieldsOf(body).on_approval;
	if (isAt(ENDPOINTS.approvals) && followUp && followUp !== 'report') return ASK_AND_RUN;
	return [ENDPOINTS.execute, ENDPOINTS.executeApproved, MCP_ENDPOINT].find(isAt) ?? '';
}

/** The body with this On Repeat in place of its own, and of its own window, in any spelling. */
function withOnRepeat(
	body: JsonObject,
	{ on_repeat, repeat_same, repeat_within }: JsonObject,
): JsonObject {
	const others = Object.entries(body).filter(([name, value]) => {
		const read = tidyDraft({ [name]: value });
		return !('on_repeat' in read || 'repeat_within' in read);
	});
	return { ...Object.fromEntries(others), on_repeat, repeat_same, repeat_within };
}

/** The request as written, unless the policy sent it to the dry run or has the API check more. */
function asWritten(decision: Decision, raw: ApiRequest, body: Json, asking?: Asking): Decision {
	if (decision.kind !== 'send' || decision.request.endpoint === ENDPOINTS.dryRun) return decision;
	const judged = fieldsOf(decision.request.body);
	let sent = fieldsOf(body);
	if (judged.on_repeat && asking?.onRepeat !== 'run') sent = withOnRepeat(sent, judged);
	if (decision.needsApproval && raw.endpoint !== ASK_AND_RUN && sent.requires_approval !== true)
		sent = { ...sent, requires_approval: true };
	return { ...decision, request: sent === body ? raw : { ...raw, body: JSON.stringify(sent) } };
}

/** Decides each MCP call as Execute Action would. The calls go as written, so all go or none. */
async function decideCalls(
	item: Item,
	calls: ToolCall[],
	raw: ApiRequest,
	context: JsonObject | undefined,
): Promise<Decided> {
	const endpoint = ENDPOINTS.execute;
	const given = { endpoint, asking: ASKS_NOBODY, context, ownService: MCP_SERVICE };
	const grounds = await gatherGrounds(item, given);
	if (grounds instanceof HermesError) return { decisions: [refused(grounds)] };
	const { apiRoutes = new Map(), warnings } = grounds.policy;
	const refusal = calls
		.flatMap((call) => draftsOfCall(call, apiRoutes))
		.map((draft) => checkEnvelope(draft, endpoint))
		.map((one) => (one.kind === 'action' ? decide(one.action, grounds) : one))
		.find(({ kind }) => kind !== 'send');
	const request = { ...raw, headers: context && { [CONTEXT_HEADER]: contextHeader(context) } };
	return { decisions: [refusal ?? { kind: 'send', request }], warnings };
}

async function decideRaw(item: Item): Promise<Decided> {
	const { n8n, run } = item;
	const method = String(n8n.getNodeParameter('httpMethod', 'GET')).toUpperCase();
	const written = method === 'GET' ? '' : textParameter(n8n, 'requestBody').trim();
	const [path, parsed] = [readPath(n8n), parseJson(written || '{}', 'Request Body')];
	const context = contextOf(item);
	if (path instanceof HermesError) return { decisions: [refused(path)] };
	if (parsed instanceof HermesError) return { decisions: [refused(parsed)] };
	if (context instanceof HermesError) return { decisions: [refused(context)] };

	// The base URL can supply the first part of the endpoint.
	const wholePath = plainPath(`${run.credential.baseUrl}/${path}`);
	const isAt = (endpoint: string): boolean => wholePath.endsWith(endpoint.replace('/v1', ''));
	const isGuardsOwn =
		[RESERVATIONS_ENDPOINT, WATCHED_CALLS_ENDPOINT].some(isAt) ||
		/\/reservations\/[^/]+\/outcome$/.test(wholePath);
	// A model could report a call as not done, and so have it run again.
	if (method !== 'GET' && isGuardsOwn) {
		const message = 'Only Hermes Guard may reserve a call or report on one.';
		return { decisions: [refused(new HermesError('INVALID_ENDPOINT', message))] };
	}
	const isAction = written && isObject(parsed) && Object.values(ENDPOINTS).some(isAt);
	// An action's body has the node's own context and repeat fields or none, since an agent may have written the body.
	const isReplaced = isAction && (context || 'context' in parsed || 'repeat_same' in parsed);
	const body = isReplaced ? { ...parsed, context, repeat_same: undefined } : parsed;
	const text = body === parsed ? written : JSON.stringify(body);
	const endpoint = actingEndpoint(isAt, body);
	const raw = { method: method as IHttpRequestMethods, path, endpoint, body: text || undefined };

	const calls = endpoint === MCP_ENDPOINT ? toolCallsIn(body) : [];
	if (calls.length > 0)
		return { ...(await decideCalls(item, calls, raw, context)), endpoint, context };
	if (endpoint === MCP_ENDPOINT || endpoint === '') {
		const request = { ...raw, endpoint: '' };
		return { decisions: [{ kind: 'send', draft: body, request }], endpoint, context };
	}
	const validated = { checked: [checkEnvelope(body, endpoint)], context, isFromFields: true };
	const target = endpoint === ASK_AND_RUN ? ENDPOINTS.approvals : endpoint;
	const decided = await decideAll(item, validated, target);
	const decisions = decided.decisions.map((decision) =>
		asWritten(decision, raw, body, decided.asking),
	);
	return { ...decided, decisions, endpoint };
}

/** preSend: builds the raw request, and puts one that can carry out an action through the policy. */
export const prepareRawRequest = lastPreSend(decideRaw);
