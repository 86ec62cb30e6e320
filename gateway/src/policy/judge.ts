import { routeOf, type HermesAction } from '../../../core/action';
import { sensitivityOf } from '../../../core/approval';
import { catalog } from '../../../core/catalog';
import { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import type { RouteSpec } from '../../../core/routeSpec';
import { applies, type Proposal } from './applies';
import { environmentOf, type Caller } from './caller';
import type { PlainForm } from './plainForm';
import { unlistedRule } from './reason';
import type { Effect, GatewayPolicy, Rule } from './schema';

/** What policy needs to know of a route that the config sets up. */
export type RouteTraits = {
	/** For a route that is not in the catalog. */
	spec?: RouteSpec;
	/** If it is sensitive, no `allow` rule lifts that. */
	needsPerson?: boolean;
	/** Pure. Throws a HermesError for data that it cannot read. Without it, `data` is sent as written. */
	plainForm?(data: JsonObject): PlainForm;
};

export type Rulebook = {
	config: { policy: GatewayPolicy };
	handlers: ReadonlyMap<string, RouteTraits>;
};

export type Verdict = {
	effect: Effect;
	/** The name of what decided. */
	rule: string;
	/** Every `approve` rule that matched. An approval must satisfy them all. */
	demands: Rule[];
	/** Why the condition of the rule that blocks could not be worked out, if the data is to blame. */
	fault?: HermesError;
};

/** The config can add to a route's schema and make it sensitive, and cannot take either away. */
export function specsOf({ handlers }: Rulebook, route: string): RouteSpec[] {
	return [catalog.get(route), handlers.get(route)?.spec].filter((spec) => spec !== undefined);
}

export function plainFormOf({ handlers }: Rulebook, action: HermesAction): Proposal['form'] {
	try {
		return handlers.get(routeOf(action))?.plainForm?.(action.data) ?? { data: action.data };
	} catch (error) {
		if (error instanceof HermesError) return error;
		throw error;
	}
}

export function proposalOf(rulebook: Rulebook, caller: Caller, action: HermesAction): Proposal {
	const form = plainFormOf(rulebook, action);
	const { data, recipients }: Partial<PlainForm> = form instanceof HermesError ? {} : form;
	const who = { requester: caller.name, environment: environmentOf(caller) };
	return {
		variables: { route: routeOf(action), ...who, recipients, data },
		written: action.data,
		form,
	};
}

/** What will be sent, as far as the service can tell. */
export function plainData({ form, written }: Proposal): JsonObject {
	return form instanceof HermesError ? written : form.data;
}

/**
 * The strictest matching rule wins. Of what the agent wrote, only the route and the plain form of
 * `data` reach the rules.
 * `isUnlisted` marks a route that only a workflow's wildcard knows.
 */
export function judge(
	rulebook: Rulebook,
	caller: Caller,
	action: HermesAction,
	isUnlisted = false,
): Verdict {
	const { rules, default: fallback } = rulebook.config.policy;
	const proposal = proposalOf(rulebook, caller, action);
	const { route } = proposal.variables;
	const matches =
		(effect: Effect) =>
		(rule: Rule): boolean =>
			rule.effect === effect && applies(rule, proposal, effect !== 'allow');

	const block = rules.find(matches('block'));
	const fault = block?.when && proposal.form instanceof HermesError ? proposal.form : undefined;
	if (block) return { effect: 'block', rule: block.name, demands: [], fault };
	const demands = rules.filter(matches('approve'));
	const weight = ({ quorum = 1, approvers }: Rule): number => quorum + (approvers ? 0.5 : 0);
	const [strictest] = demands.toSorted((a, b) => weight(b) - weight(a));
	if (strictest) return { effect: 'approve', rule: strictest.name, demands };
	const allow = rules.find(matches('allow'));
	if (!allow && fallback === 'block') return { effect: 'block', rule: 'default', demands };

	const staysSensitive = !allow || !!rulebook.handlers.get(route)?.needsPerson;
	const isSensitive =
		staysSensitive &&
		specsOf(rulebook, route).some((spec) => spec.isSensitive(plainData(proposal)));
	const hold =
		sensitivityOf(action, isSensitive) ??
		(action.requires_approval ? 'requires_approval' : undefined) ??
		(!allow && isUnlisted ? unlistedRule(route) : undefined);
	if (hold) return { effect: 'approve', rule: hold, demands };
	return allow
		? { effect: 'allow', rule: allow.name, demands }
		: { effect: fallback, rule: 'default', demands };
}
