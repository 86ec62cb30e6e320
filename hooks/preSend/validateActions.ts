import type { HermesAction } from '../../core/action';
import { ENDPOINTS } from '../../core/api';
import { readContext } from '../../core/context';
import { readAction } from '../../core/envelope';
import { HermesError } from '../../core/error';
import type { Json, JsonObject } from '../../core/json';
import { refused, type Refused } from '../job';
import { checkNotFromModel, invalidContext } from '../notFromModel';
import { readAssignments } from '../options';
import type { Item } from '../run';
import { foundIn, type Drafts } from './findActions';
import { preSend } from './hook';

type Checked = { kind: 'action'; action: HermesAction } | Refused;
export type Validated = Omit<Drafts, 'drafts'> & { checked: Checked[]; context?: JsonObject };

export const validatedIn = new WeakMap<Item, Validated>();

/** What the workflow says about the item's actions. It is kept apart from them until they are sent. */
export function contextOf({ n8n, run }: Item): JsonObject | undefined | HermesError {
	const refusal = checkNotFromModel(n8n, run, run.node.parameters.context, 'Context');
	return refusal ?? contextIn(n8n.getNodeParameter('context', {}));
}

export function contextIn(parameter: unknown): JsonObject | undefined | HermesError {
	const given = readAssignments(parameter);
	return typeof given === 'string' ? invalidContext(`In Context, ${given}.`) : readContext(given);
}

const about = (draft: Json | HermesError): { draft?: Json } =>
	draft instanceof HermesError ? {} : { draft };

export function checkEnvelope(draft: Json | HermesError, endpoint: string): Checked {
	const action = draft instanceof HermesError ? draft : readAction(draft);
	if (!(action instanceof HermesError)) return { kind: 'action', action };
	// Validate Action reports a fault in the action as its finding, not as a failure.
	return refused(action, about(draft), endpoint === ENDPOINTS.validate ? 'invalid' : undefined);
}

function validate(item: Item, { drafts, ...found }: Drafts): Validated {
	const context = contextOf(item);
	if (context instanceof HermesError)
		return { ...found, checked: drafts.map((draft) => refused(context, about(draft))) };
	const checked = drafts.map((draft) => checkEnvelope(draft, item.declared.url));
	return { ...found, checked, context };
}

/** preSend: checks the workflow's context and each action's envelope. */
export const validateActions = preSend((item) =>
	validatedIn.set(item, validate(item, foundIn.get(item) as Drafts)),
);
