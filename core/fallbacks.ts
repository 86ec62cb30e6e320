import { foldName } from './action';
import { catalog, routeByLabel, splitRoute } from './catalog';
import { tighten } from './envelope';
import { HermesError } from './error';
import { noActionFound, type Found } from './extract/found';
import { isObject, textOf, type JsonObject } from './json';

/** Leaves out a fallback route that would turn the agent's catalog label into something else. */
function withoutContradiction(draft: JsonObject, fallbacks: JsonObject): JsonObject {
	const labelled = routeByLabel.get(foldName(textOf(draft.action)));
	if (!labelled) return fallbacks;
	const usable = { ...fallbacks };
	if (usable.target_service !== splitRoute(labelled).target_service) delete usable.target_service;
	const route = `${textOf(draft.target_service ?? usable.target_service)}.${textOf(usable.operation)}`;
	if (route !== labelled && catalog.has(route)) delete usable.operation;
	return usable;
}

function wholeAction(leftOver: JsonObject, fallbacks: JsonObject): JsonObject {
	const hasPayload = !isObject(fallbacks.data) || Object.keys(fallbacks.data).length > 0;
	const data = hasPayload ? fallbacks.data : leftOver.data;
	return tighten(tighten({ ...leftOver, ...fallbacks, data }, leftOver), fallbacks);
}

/**
 * Fills what the drafts leave out, or makes one from plain data. A fallback that is stricter holds
 * whatever a draft says. With `mayVouch`, the node's Approval Status of "approved" replaces the
 * "pending" in an earlier node's result.
 */
export function applyFallbacks(
	found: Found,
	fallbacks: JsonObject,
	mayVouch: boolean,
): Found['drafts'] {
	const namesAction = !!(fallbacks.action || fallbacks.operation);
	if (found.drafts.length === 0) {
		if (namesAction) return [wholeAction(found.leftOver ?? {}, fallbacks)];
		return [noActionFound('the input holds none, and Action Name and Target Operation are empty')];
	}
	if (found.isIncidental && namesAction) {
		const message =
			"The item's text holds an action, and the node's fields name one too. Set Input Source to the one that is meant.";
		return [new HermesError('AMBIGUOUS_INPUT', message)];
	}
	const isVouchedFor = mayVouch && found.isChained && fallbacks.approval_status === 'approved';
	return found.drafts.map((draft) => {
		if (draft instanceof HermesError) return draft;
		const filled = tighten({ ...withoutContradiction(draft, fallbacks), ...draft }, fallbacks);
		if (isVouchedFor && filled.approval_status !== 'rejected') filled.approval_status = 'approved';
		return filled;
	});
}
