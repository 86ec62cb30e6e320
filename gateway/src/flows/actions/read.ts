import { routeOf, type HermesAction } from '../../../../core/action';
import { readContext } from '../../../../core/context';
import { readAction } from '../../../../core/envelope';
import { HermesError } from '../../../../core/error';
import { blanksIn, withoutUnset } from '../../../../core/schema/unset';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { contentOf, type Content } from '../../policy/content';
import type { Facts } from '../../policy/facts';
import { schemasOf, type Rulebook } from '../../policy/judge';
import { requestedRepeatRule, type RepeatRule } from '../../policy/repeats';
import type { BatchPlace } from '../../records/batches';
import { storedKey } from '../../records/idempotency';
import type { Turn } from '../../records/turns';
import type { Gateway } from '../gateway';
import { liveSpecs } from './routeRegistry';

/** What may come beside the action in a request that can ask a person. */
export type FollowUp = {
	on_approval?: 'execute' | 'report';
	callback_url?: string;
	editable?: boolean;
	title?: string;
	/** Why the workflow asks. */
	reason?: string;
	/** For a review that follows policy: whether it takes an allow rule to pass, or only that nothing holds it. */
	review?: 'unless_allowed' | 'if_held';
	test_run?: { node: string; run: string };
	batch?: BatchPlace;
};

/** What a door wants done with an action. */
export type Intent = {
	/** When the action is put to a person. */
	asks: 'never' | 'if_held' | 'always';
	followUp: FollowUp;
	/** The door's rule for repeats, for a route about which the config has none. */
	repeatDefault?: RepeatRule;
};

export type ActionRequest = Intent & {
	caller: Caller;
	/** The idempotency key. */
	key: string | null;
	content: Content;
	/** The routes by which `content` was worked out. A reload of the config replaces them. */
	handlers: Rulebook['handlers'];
	/** What a caller that runs the action itself has looked up, and in which records. */
	facts?: Facts;
	turns?: Turn[];
};

/** For the audit log, so that a review can be judged again as the kind of review that it was. */
export function reviewOf({ on_approval, review }: FollowUp): string | undefined {
	return on_approval === 'report' ? (review ?? 'always') : undefined;
}

const RUN_ONLY: Intent = { asks: 'never', followUp: {} };

/** For an action that has been read before, such as a stored one. */
export function requestFor(
	rulebook: Rulebook,
	caller: Caller,
	action: HermesAction,
	intent = RUN_ONLY,
): ActionRequest {
	const content = contentOf(rulebook, action);
	const { asks, followUp, repeatDefault } = intent;
	const { handlers } = rulebook;
	return { asks, followUp, repeatDefault, caller, key: storedKey(action), content, handlers };
}

/**
 * Throws a HermesError if `source` is no action. A door must take `givenContext` from where no model
 * can write.
 */
export function actionIn(rulebook: Rulebook, source: unknown, givenContext: unknown): HermesAction {
	const action = readAction(source);
	if (action instanceof HermesError) throw action;
	const context = readContext(givenContext);
	if (context instanceof HermesError) throw context;
	requestedRepeatRule(action);
	const data = withoutUnset(action.data, schemasOf(rulebook, routeOf(action)));
	return { ...action, data, ...(context && { context }) };
}

/** The one reading of a request, for every door. Throws as `actionIn` does. */
export async function readRequest(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	[source, givenContext]: [unknown, unknown],
	intent = RUN_ONLY,
): Promise<ActionRequest> {
	const action = actionIn(gateway, source, givenContext);
	if (blanksIn(action.data).length > 0) {
		// The schema of a workflow that performs the route is in the database.
		const specs = await liveSpecs(reader, gateway, caller, routeOf(action));
		const schemas = specs.map(({ schema }) => schema);
		action.data = withoutUnset(action.data, schemas);
	}
	return requestFor(gateway, caller, action, intent);
}
