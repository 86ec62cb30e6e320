import type { IExecuteSingleFunctions, IHttpRequestOptions } from 'n8n-workflow';
import { foldName } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { catalog } from '../../core/catalog';
import { tidyDraft } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { extractActions } from '../../core/extract';
import { noActionFound, type Found, type Reading } from '../../core/extract/found';
import { parseJson } from '../../core/extract/parse';
import { applyFallbacks } from '../../core/fallbacks';
import type { Json, JsonObject } from '../../core/json';
import { readReport } from '../../core/records';
import { refusal, startPlan, type Plan } from '../plan';
import type { Run } from '../run';
import { hasResumed } from '../waiting/sleep';
import { readPickedRoute } from './readPickedRoute';

const FALLBACK_PARAMETERS = {
	action: 'actionName',
	target_service: 'targetService',
	operation: 'targetOperation',
	data: 'payloadJson',
	requires_approval: 'requiresApproval',
	approval_status: 'approvalStatus',
	safety_level: 'safetyLevel',
	dry_run: 'dryRun',
};

function fieldAt(item: JsonObject, path: string): Json | undefined {
	const child = (value: Json | undefined, key: string): Json | undefined =>
		typeof value === 'object' && value !== null && Object.hasOwn(value, key)
			? (value as JsonObject)[key]
			: undefined;
	return (
		child(item, path) ??
		path
			.split(/[.[\]]+/)
			.filter(Boolean)
			.reduce(child, item)
	);
}

function readSource(context: IExecuteSingleFunctions, plan: Plan, fallbacks: JsonObject): Reading {
	const source = context.getNodeParameter('inputSource', 'entireItem');
	plan.isFromFields = !plan.run.isTool && (source === 'route' || source === 'manualJson');
	if (source === 'route') return readPickedRoute(context, plan);
	if (source === 'manualJson') {
		const written = context.getNodeParameter('manualJson', '') as Json;
		const value =
			typeof written === 'string' ? parseJson(written.trim() || '{}', 'Manual JSON') : written;
		return value instanceof HermesError ? value : extractActions(value);
	}
	// A tool's input item mixes in whatever came before the agent, which is not this call's action.
	const item = plan.run.isTool ? {} : (context.getInputData().json as JsonObject);
	const path =
		source === 'specificField'
			? String(context.getNodeParameter('inputFieldName', '')).trim()
			: undefined;
	const value = path === undefined ? item : fieldAt(item, path);
	if (value === undefined) return noActionFound(`the item has no field "${path}"`);
	const reader = { endpoint: plan.endpoint, fallbacks, outranksResults: !plan.run.isVersion1 };
	return readReport(value, reader) ?? extractActions(value ?? '');
}

function readFallbacks(
	context: IExecuteSingleFunctions,
	{ isVersion1 }: Run,
): JsonObject | HermesError {
	const group = isVersion1 ? undefined : (context.getNodeParameter('fallbacks', {}) as JsonObject);
	const fallbacks: JsonObject = {};
	for (const [field, parameter] of Object.entries(FALLBACK_PARAMETERS)) {
		// A switch that is off says nothing, so it adds nothing to the action.
		fallbacks[field] = ((group ? group[parameter] : context.getNodeParameter(parameter, '')) ||
			'') as Json;
	}
	if (typeof fallbacks.data === 'string') {
		const payload = parseJson(fallbacks.data.trim() || '{}', 'Payload JSON');
		if (payload instanceof HermesError) return payload;
		fallbacks.data = payload;
	}
	return tidyDraft(fallbacks);
}

/** The service under which another node's tool call is reviewed. */
const TOOL_SERVICE = 'n8n_tool';

/** As a Human Review channel, the node's action is the call that the agent wants to make. */
function toolCallOf(context: IExecuteSingleFunctions): JsonObject | HermesError {
	const name = context.evaluateExpression('{{ $tool.name }}', 0) as string;
	const given = context.evaluateExpression('{{ $tool.parameters }}', 0) as Json;
	const data = typeof given === 'string' ? parseJson(given, "The tool's input") : given;
	if (data instanceof HermesError) return data;
	const metadata = { message: String(context.getNodeParameter('message', '')) };
	return { action: name, target_service: TOOL_SERVICE, operation: name, data, metadata };
}

/** A builder who names a route need not make up a label for it too. */
function withLabel(draft: JsonObject | HermesError): JsonObject | HermesError {
	if (draft instanceof HermesError) return draft;
	const route = foldName([draft.target_service, draft.operation].filter(Boolean).join('.'));
	return { action: catalog.get(route)?.label ?? route, ...draft };
}

function draftsOf(context: IExecuteSingleFunctions, plan: Plan): Found['drafts'] {
	if (plan.isToolCall) {
		plan.options.extraServices = TOOL_SERVICE;
		return [toolCallOf(context)];
	}
	const fallbacks = readFallbacks(context, plan.run);
	const found = readSource(context, plan, fallbacks instanceof HermesError ? {} : fallbacks);
	if (found instanceof HermesError) return [found];
	if (fallbacks instanceof HermesError) return [fallbacks];
	plan.isList = found.isList === true;
	const isWhole = found.drafts.length === 0;
	plan.isFromFields ||= isWhole && !plan.run.isTool;
	const drafts = applyFallbacks(found, fallbacks, plan.endpoint === ENDPOINTS.executeApproved);
	const needsLabel =
		!plan.run.isVersion1 && (isWhole || context.getNodeParameter('inputSource') === 'route');
	return needsLabel ? drafts.map(withLabel) : drafts;
}

/** preSend: finds the item's actions and fills them in from the fallbacks. */
export async function findActions(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	plan.isToolCall = plan.run.node.type.endsWith('HitlTool');
	if (hasResumed(this)) return request;
	plan.steps = draftsOf(this, plan).map((draft) =>
		draft instanceof HermesError ? { outcome: refusal(plan, draft) } : { draft },
	);
	return request;
}
