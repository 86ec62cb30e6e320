import type { IExecuteSingleFunctions, IHttpRequestOptions, INode } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { tidyDraft } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { extractActions } from '../../core/extract';
import { noActionFound, type Found } from '../../core/extract/found';
import { parseJson } from '../../core/extract/parse';
import { applyFallbacks } from '../../core/fallbacks';
import { type Json, type JsonObject } from '../../core/json';
import { refusal, startPlan, type Plan } from '../plan';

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

function readSource(context: IExecuteSingleFunctions, item: JsonObject): Found | HermesError {
	const source = context.getNodeParameter('inputSource', 'entireItem');
	if (source === 'manualJson') {
		const written = context.getNodeParameter('manualJson', '') as Json;
		const value =
			typeof written === 'string' ? parseJson(written.trim() || '{}', 'Manual JSON') : written;
		return value instanceof HermesError ? value : extractActions(value);
	}
	if (source !== 'specificField') return extractActions(item);
	const path = String(context.getNodeParameter('inputFieldName', '')).trim();
	const field = fieldAt(item, path);
	if (field === undefined) return noActionFound(`the item has no field "${path}"`);
	return extractActions(field ?? '');
}

function readFallbacks(context: IExecuteSingleFunctions): JsonObject | HermesError {
	const fallbacks: JsonObject = {};
	for (const [field, parameter] of Object.entries(FALLBACK_PARAMETERS)) {
		// A switch that is off says nothing, so it adds nothing to the action.
		fallbacks[field] = (context.getNodeParameter(parameter, '') || '') as Json;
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

function isHumanReview(node: INode): boolean {
	return node.type.endsWith('HitlTool');
}

/** As a Human Review channel, the node's action is the call that the agent wants to make. */
function toolCallOf(context: IExecuteSingleFunctions): JsonObject | HermesError {
	const name = context.evaluateExpression('{{ $tool.name }}', 0) as string;
	const given = context.evaluateExpression('{{ $tool.parameters }}', 0) as Json;
	const data = typeof given === 'string' ? parseJson(given, "The tool's input") : given;
	if (data instanceof HermesError) return data;
	const metadata = { message: String(context.getNodeParameter('message', '')) };
	return { action: name, target_service: TOOL_SERVICE, operation: name, data, metadata };
}

function draftsOf(context: IExecuteSingleFunctions, plan: Plan): Found['drafts'] {
	if (isHumanReview(plan.run.node)) {
		plan.options.extraServices = TOOL_SERVICE;
		plan.isToolCall = true;
		return [toolCallOf(context)];
	}
	// A tool's input item mixes in whatever came before the agent, which is not this call's action.
	const item = plan.run.isTool ? {} : (context.getInputData().json as JsonObject);
	const found = readSource(context, item);
	if (found instanceof HermesError) return [found];
	const fallbacks = readFallbacks(context);
	if (fallbacks instanceof HermesError) return [fallbacks];
	plan.isList = found.isList === true;
	return applyFallbacks(found, fallbacks, plan.endpoint === ENDPOINTS.executeApproved);
}

/** preSend: finds the item's actions and fills them in from the fallbacks. */
export async function findActions(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const plan = await startPlan(this, request);
	plan.steps = draftsOf(this, plan).map((draft) =>
		draft instanceof HermesError ? { outcome: refusal(plan, draft) } : { draft },
	);
	return request;
}
