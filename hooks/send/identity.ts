import { randomUUID } from 'node:crypto';
import type { IExecuteSingleFunctions } from 'n8n-workflow';
import { fingerprintOf } from '../../core/action';
import { tidyDraft } from '../../core/envelope';
import { isObject, sha256, textOf, type JsonObject, canonicalJson } from '../../core/json';
import type { Plan, Step } from '../plan';

export type Identity = {
	/** The action, or what could be read of it, with the key and correlation id that it goes by. */
	subject: JsonObject & { idempotency_key: string; correlation_id: string };
	generatedKey: string;
	/** A key that the builder or the action chose, which shows that the API honours keys. */
	suppliedKey: string;
};

/** A replayed decision would let the workflow act twice on one approval, so each review is new. */
function isReview(plan: Plan): boolean {
	return plan.asking?.on_approval === 'report';
}

function generateKey(plan: Plan, step: Step, position: string): string {
	const isAlwaysNew = plan.run.isTool && (step.isRead || plan.onRepeat === 'run');
	if (isReview(plan)) return `${plan.run.id}-${position}`;
	// Older agents run all calls of a tool as one run.
	if (isAlwaysNew) return randomUUID();
	if (!plan.run.isTool) return `${plan.run.keyPrefix}-${position}`;
	// An agent that repeats a call means the same action, so the key follows the content.
	const content = step.action ? fingerprintOf(step.action) : JSON.stringify(step.request ?? null);
	const context = plan.context ? canonicalJson(plan.context) : '';
	return `${plan.run.keyPrefix}-${sha256(content + context).slice(0, 32)}`;
}

export function identify(
	context: IExecuteSingleFunctions,
	plan: Plan,
	step: Step,
	index: number,
): Identity {
	const own = step.action ?? (isObject(step.draft) ? tidyDraft(step.draft) : {});
	const optionKey = String(plan.options.idempotencyKey ?? '').trim();
	const ownKey = plan.run.isTool ? '' : textOf(own.idempotency_key);
	const chosenKey = optionKey ? optionKey + (plan.isList ? `:${index}` : '') : ownKey;
	// A key that is given again would bring back what was read the first time.
	const isFreshRead = step.isRead && !plan.run.isVersion1;
	const suppliedKey = isReview(plan) || isFreshRead ? '' : chosenKey;
	const generatedKey = generateKey(plan, step, `${context.getItemIndex()}-${index}`);
	const correlationId =
		String(plan.options.correlationId ?? '').trim() ||
		textOf(own.correlation_id) ||
		(context.getExecutionId() ?? '');
	return {
		subject: {
			...own,
			idempotency_key:
				suppliedKey ||
				(step.request || step.reconsider || (plan.asking && step.action) ? generatedKey : ''),
			correlation_id: correlationId,
		},
		generatedKey,
		suppliedKey,
	};
}
