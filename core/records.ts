import { ENDPOINTS } from './api';
import { tidyDraft } from './envelope';
import { EVENTS } from './events';
import { noActionFound, type Reading } from './extract/found';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from './json';
import { resultIn } from './result';

/**
 * What the gateway says about an action, as opposed to an action that someone proposes.
 * - `approval`: a request for approval, alone, in an event or as the result of Get.
 * - `record`: any other event, or an execution.
 * - `call`: an action that the workflow is to perform.
 * - `result`: the result of a Hermes node.
 */
type Report = { kind: 'approval' | 'record' | 'call' | 'result'; action?: JsonObject };

function recordIn(value: Json | undefined): Report | undefined {
	if (!isObject(value) || !isObject(value.action)) return undefined;
	if (!['id', 'status', 'requester', 'created_at'].every((key) => key in value)) return undefined;
	return 'still_needs' in value
		? { kind: 'approval', action: tidyDraft(value.action) }
		: { kind: 'record' };
}

function reportIn(item: Json | undefined): Report | undefined {
	if (!isObject(item)) return undefined;
	if (Object.hasOwn(EVENTS, textOf(item.type)) && 'timestamp' in item)
		return recordIn(item.data) ?? { kind: 'record' };
	if (['id', 'route', 'target_service', 'requester'].every((key) => key in item))
		return { kind: 'call' };
	const result = resultIn(item);
	if (!result) return recordIn(item);
	const proposed = fieldsOf(result.result).proposed_action;
	return (
		recordIn(result.result) ?? {
			kind: 'result',
			action: isObject(proposed) ? tidyDraft(proposed) : undefined,
		}
	);
}

/** Reads an item that reports on an action. Gives nothing if it is to be searched like any other. */
export function readReport(
	item: Json | undefined,
	endpoint: string,
	fallbacks: JsonObject,
): Reading | undefined {
	const { kind, action } = reportIn(item) ?? {};
	// Fallbacks that name an operation outrank whatever the item reports.
	const isOutranked = !!fallbacks.operation;
	if (kind === 'call') return isOutranked ? { drafts: [] } : undefined;
	// If the earlier node held this very route, its need for approval carries over to the new action.
	const isSameRoute =
		action?.target_service === fallbacks.target_service &&
		action?.operation === fallbacks.operation;
	if (kind === 'result')
		return isOutranked ? { drafts: [], leftOver: isSameRoute ? action : {} } : undefined;
	if (!kind) return undefined;
	// The other endpoints may take an approval's record as their action: they run nothing, or only
	// what the approval covers, and that once.
	const takesApproval = endpoint !== ENDPOINTS.execute && endpoint !== ENDPOINTS.approvals;
	if (action && takesApproval && (!isOutranked || isSameRoute))
		return { drafts: [action], isChained: true };
	return isOutranked
		? { drafts: [] }
		: noActionFound('the item is the record of an action that was already asked for');
}
