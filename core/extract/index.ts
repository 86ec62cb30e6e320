import { tidyDraft, tighten } from '../envelope';
import { HermesError } from '../error';
import { isObject, type Json, type JsonObject } from '../json';
import { MAX_DEPTH, tooDeep } from '../limits';
import { isHermesResult } from '../result';
import { parseJson } from './parse';

const WRAPPERS = ['output', 'action', 'command', 'hermes_action', 'data'];

/** Unvalidated actions. None means that the input is plain data, from which fallbacks may make one. */
export type Found = { drafts: Json[]; isList?: boolean; isChained?: boolean };

export function noActionFound(why: string): HermesError {
	return new HermesError('NO_ACTION_FOUND', `No action found: ${why}.`);
}

function fromResult(item: JsonObject, result: JsonObject): Found | HermesError {
	const proposal = isObject(result.result) ? result.result.proposed_action : undefined;
	if (!isObject(proposal)) return noActionFound('the item is a Hermes result that proposes none');
	const { approval_status, approval_id } = tidyDraft(item);
	// On the error output n8n merges in the agent's own fields, so they may only tighten.
	const overlay = item === result ? tidyDraft({ approval_status, approval_id }) : {};
	const draft = tighten(tighten({ ...proposal, ...overlay }, proposal), { approval_status });
	return { drafts: [draft], isChained: true };
}

export function extractActions(input: Json | undefined, depth = 0): Found | HermesError {
	if (depth > MAX_DEPTH) return tooDeep();
	if (typeof input === 'string') {
		if (!/^\s*[[{]/.test(input)) return noActionFound('the text holds no JSON');
		const parsed = parseJson(input, 'The input');
		return parsed instanceof HermesError ? parsed : extractActions(parsed, depth + 1);
	}
	if (Array.isArray(input)) {
		return input.length > 0 ? { drafts: input, isList: true } : noActionFound('the list is empty');
	}
	if (!isObject(input)) return { drafts: [] };
	if (input.error && isHermesResult(input.details)) return fromResult(input, input.details);
	if (isHermesResult(input)) return fromResult(input, input);
	const isLabel = typeof input.action === 'string' && !input.action.includes('{');
	if (isLabel || input.target_service || input.operation) return { drafts: [input] };
	if (input.approved === false) return noActionFound('the item is a review that was declined');
	const key = WRAPPERS.find((name) => input[name] !== undefined);
	return key ? extractActions(input[key], depth + 1) : { drafts: [] };
}
