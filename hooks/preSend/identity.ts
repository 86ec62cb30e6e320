import { randomUUID } from 'node:crypto';
import { fingerprintOf } from '../../core/action';
import { tidyDraft } from '../../core/envelope';
import { canonicalJson, isObject, sha256, textOf, type JsonObject } from '../../core/json';
import type { Asking, Decision, Step } from '../job';
import type { Item, Run } from '../run';

type Setting = { asking: Asking; context: JsonObject | undefined; isList: boolean };

function generateKey(run: Run, decision: Decision, at: string, setting: Setting): string {
	// A replayed review would let the workflow act twice on one approval.
	if (run.isReview) return `${run.id}-${at}`;
	if (!run.isTool) return `${run.keyPrefix}-${at}`;
	// Older agents run all calls of a tool as one run.
	if (decision.isRead || setting.asking.onRepeat === 'run') return randomUUID();
	// An agent that repeats a call means the same action, so the key follows the content.
	const request = 'request' in decision ? decision.request : null;
	const content = decision.action ? fingerprintOf(decision.action) : JSON.stringify(request);
	const context = setting.context ? canonicalJson(setting.context) : '';
	return `${run.keyPrefix}-${sha256(content + context).slice(0, 32)}`;
}

export function correlationIdOf({ n8n, options }: Item, action: JsonObject = {}): string {
	const chosen = String(options.correlationId ?? '').trim() || textOf(action.correlation_id);
	return chosen || (n8n.getExecutionId() ?? '');
}

/** Gives each of an item's decisions its idempotency key and correlation id. */
export function identify(item: Item, decisions: Decision[], setting: Setting): Step[] {
	const { run, options, n8n } = item;
	const itemIndex = n8n.getItemIndex();
	const optionKey = String(options.idempotencyKey ?? '').trim();
	return decisions.map((decision, index) => {
		const own = decision.action ?? (isObject(decision.draft) ? tidyDraft(decision.draft) : {});
		const ownKey = run.isTool ? '' : textOf(own.idempotency_key);
		const chosenKey = optionKey ? optionKey + (setting.isList ? `:${index}` : '') : ownKey;
		// A key that is given again would bring back what was read the first time.
		const suppliedKey = run.isReview || decision.isRead ? '' : chosenKey;
		const generatedKey = generateKey(run, decision, `${itemIndex}-${index}`, setting);
		const hasKey =
			'request' in decision || (decision.action && setting.asking.mode !== 'returnStatus');
		const entry = setting.isList ? `, entry ${index + 1} of ${decisions.length}` : '';
		const ids = {
			idempotency_key: suppliedKey || (hasKey ? generatedKey : ''),
			correlation_id: correlationIdOf(item, own),
		};
		return { decision, ids, suppliedKey, generatedKey, place: `item ${itemIndex}${entry}` };
	});
}
