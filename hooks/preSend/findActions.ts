import type { IExecuteSingleFunctions } from 'n8n-workflow';
import { foldName } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { catalog } from '../../core/catalog';
import { tidyDraft } from '../../core/envelope';
import { HermesError } from '../../core/error';
import { extractActions } from '../../core/extract';
import { noActionFound, type Reading } from '../../core/extract/found';
import { parseJson } from '../../core/extract/parse';
import { applyFallbacks } from '../../core/fallbacks';
import type { Json, JsonObject } from '../../core/json';
import { readReport } from '../../core/records';
import type { Item } from '../run';
import { preSend } from './hook';
import { modelNamesRoute, readPickedRoute } from './readPickedRoute';
import { checkOwnArguments, toolCallOf } from './toolCall';

/** What an item holds, before any of it is checked. */
export type Drafts = {
	drafts: Array<Json | HermesError>;
	isList?: boolean;
	isFromFields?: boolean;
	/** The model names the route, and is told the choices if it names none that can be used. */
	offersRoutes?: boolean;
};

export const foundIn = new WeakMap<Item, Drafts>();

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

function readSource({ n8n, run, declared }: Item, source: unknown, fallbacks: JsonObject): Reading {
	if (source === 'route') return readPickedRoute(n8n, run);
	if (source === 'manualJson') {
		const written = n8n.getNodeParameter('manualJson', '') as Json;
		const value =
			typeof written === 'string' ? parseJson(written.trim() || '{}', 'Manual JSON') : written;
		return value instanceof HermesError ? value : extractActions(value);
	}
	// A tool's input item mixes in whatever came before the agent, which is not this call's action.
	const input = run.isTool ? {} : (n8n.getInputData().json as JsonObject);
	const path =
		source === 'specificField'
			? String(n8n.getNodeParameter('inputFieldName', '')).trim()
			: undefined;
	const value = path === undefined ? input : fieldAt(input, path);
	if (value === undefined) return noActionFound(`the item has no field "${path}"`);
	return readReport(value, declared.url, fallbacks) ?? extractActions(value ?? '');
}

function readFallbacks(n8n: IExecuteSingleFunctions): JsonObject | HermesError {
	const group = n8n.getNodeParameter('fallbacks', {}) as JsonObject;
	const fallbacks: JsonObject = {};
	// A switch that is off says nothing, so it adds nothing to the action.
	for (const [field, parameter] of Object.entries(FALLBACK_PARAMETERS))
		fallbacks[field] = group[parameter] || '';
	if (typeof fallbacks.data === 'string') {
		const payload = parseJson(fallbacks.data.trim() || '{}', 'Payload JSON');
		if (payload instanceof HermesError) return payload;
		fallbacks.data = payload;
	}
	return tidyDraft(fallbacks);
}

/** A builder who names a route need not make up a label for it too. */
function withLabel(draft: JsonObject | HermesError): JsonObject | HermesError {
	if (draft instanceof HermesError) return draft;
	const route = foldName([draft.target_service, draft.operation].filter(Boolean).join('.'));
	return { action: catalog.get(route)?.label ?? route, ...draft };
}

function draftsOf(item: Item): Drafts {
	const { n8n, run, declared } = item;
	if (run.isHumanReview) return { drafts: [toolCallOf(item)] };
	const misread = checkOwnArguments(item);
	if (misread) return { drafts: [misread] };
	const source = n8n.getNodeParameter('inputSource', 'entireItem');
	const isFromFields = !run.isTool && (source === 'route' || source === 'manualJson');
	const offersRoutes = source === 'route' && modelNamesRoute(run);
	const fallbacks = readFallbacks(n8n);
	const found = readSource(item, source, fallbacks instanceof HermesError ? {} : fallbacks);
	if (found instanceof HermesError) return { drafts: [found], isFromFields, offersRoutes };
	if (fallbacks instanceof HermesError) return { drafts: [fallbacks], isFromFields };
	const isAllFallbacks = found.drafts.length === 0;
	const drafts = applyFallbacks(found, fallbacks, declared.url === ENDPOINTS.executeApproved);
	return {
		drafts: isAllFallbacks || source === 'route' ? drafts.map(withLabel) : drafts,
		isList: found.isList,
		isFromFields: isFromFields || (isAllFallbacks && !run.isTool),
		offersRoutes,
	};
}

/** preSend: finds the item's actions and fills them in from the fallbacks. */
export const findActions = preSend((item) => foundIn.set(item, draftsOf(item)));
