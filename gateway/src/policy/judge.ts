import { routeOf, type HermesAction } from '../../../core/action';
import { sensitivityOf } from '../../../core/approval';
import { catalog } from '../../../core/catalog';
import { matchesPattern } from '../../../core/patterns';
import type { RouteSpec } from '../../../core/routeSpec';
import { environmentOf, type Caller } from './caller';
import type { Variables } from './condition';
import { unlistedRule } from './reason';
import type { Effect, GatewayPolicy, Limit, Rule } from './schema';

/** What policy needs to know of a route that the config sets up. */
export type RouteTraits = {
	/** For a route that is not in the catalog. */
	spec?: RouteSpec;
	/** If it is sensitive, no `allow` rule lifts that. */
	needsPerson?: boolean;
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
};

/** The config can add to a route's schema and make it sensitive, and cannot take either away. */
export function specsOf({ handlers }: Rulebook, route: string): RouteSpec[] {
	return [catalog.get(route), handlers.get(route)?.spec].filter((spec) => spec !== undefined);
}

export function variablesOf(caller: Caller, action: HermesAction): Variables {
	return {
		data: action.data,
		route: routeOf(action),
		requester: caller.name,
		environment: environmentOf(caller),
	};
}

/** A condition that cannot be evaluated gives `inDoubt`. */
export function applies(
	{ route, when }: Rule | Limit,
	variables: Variables,
	inDoubt: boolean,
): boolean {
	if (!route.some((pattern) => matchesPattern(pattern, variables.route))) return false;
	const holds = when ? when(variables) : true;
	return typeof holds === 'boolean' ? holds : inDoubt;
}

/**
 * The strictest matching rule wins. Of what the agent wrote, only the route and `data` reach the
 * rules. `isUnlisted` marks a route that only a workflow's wildcard knows.
 */
export function judge(
	rulebook: Rulebook,
	caller: Caller,
	action: HermesAction,
	isUnlisted = false,
): Verdict {
	const { rules, default: fallback } = rulebook.config.policy;
	const variables = variablesOf(caller, action);
	const matches =
		(effect: Effect) =>
		(rule: Rule): boolean =>
			rule.effect === effect && applies(rule, variables, effect !== 'allow');

	const block = rules.find(matches('block'));
	if (block) return { effect: 'block', rule: block.name, demands: [] };
	const demands = rules.filter(matches('approve'));
	const weight = ({ quorum = 1, approvers }: Rule): number => quorum + (approvers ? 0.5 : 0);
	const [strictest] = demands.toSorted((a, b) => weight(b) - weight(a));
	if (strictest) return { effect: 'approve', rule: strictest.name, demands };
	const allow = rules.find(matches('allow'));
	if (!allow && fallback === 'block') return { effect: 'block', rule: 'default', demands };

	const staysSensitive = !allow || !!rulebook.handlers.get(variables.route)?.needsPerson;
	const isSensitive =
		staysSensitive &&
		specsOf(rulebook, variables.route).some((spec) => spec.isSensitive(action.data));
	const hold =
		sensitivityOf(action, isSensitive) ??
		(action.requires_approval ? 'requires_approval' : undefined) ??
		(!allow && isUnlisted ? unlistedRule(variables.route) : undefined);
	if (hold) return { effect: 'approve', rule: hold, demands };
	return allow
		? { effect: 'allow', rule: allow.name, demands }
		: { effect: fallback, rule: 'default', demands };
}
