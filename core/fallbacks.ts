import { foldName } from './action';
import { catalog, routeByLabel, splitRoute } from './catalog';
import { tidyDraft, tighten } from './envelope';
import { textOf, type JsonObject } from './json';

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

/** Fills what a draft leaves out. A fallback that is stricter holds whatever the draft says. */
export function applyFallbacks(source: JsonObject, fallbackFields: JsonObject): JsonObject {
	const draft = tidyDraft(source);
	const fallbacks = tidyDraft(fallbackFields);
	return tighten({ ...withoutContradiction(draft, fallbacks), ...draft }, fallbacks);
}
