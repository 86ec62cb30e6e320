import { tidyDraft, tighten } from '../envelope';
import { isObject, type JsonObject } from '../json';
import { isHermesResult } from '../result';
import { noActionFound, type Reading } from './found';

/** If the item is a Hermes result, on either output, gives the action that it proposes. */
export function readResult(item: JsonObject): Reading | undefined {
	const result = item.error && isHermesResult(item.details) ? item.details : item;
	if (!isHermesResult(result)) return undefined;
	const proposed = isObject(result.result) ? result.result.proposed_action : undefined;
	if (!isObject(proposed)) return noActionFound('the item is a Hermes result that proposes none');
	const proposal = tidyDraft(proposed);
	const { approval_status, approval_id } = tidyDraft(item);
	// On the error output n8n merges in the agent's own fields, so they may only tighten.
	const overlay = item === result ? tidyDraft({ approval_status, approval_id }) : {};
	const draft = tighten(tighten({ ...proposal, ...overlay }, proposal), { approval_status });
	return { drafts: [draft], isChained: true };
}
