import { routeOf, type HermesAction } from '../../../core/action';
import { sensitivityOf } from '../../../core/approval';
import { matchesPattern } from '../../../core/patterns';
import { specsOf } from '../actions/offer';
import type { Configured } from '../gateway';
import { environmentOf, type Caller } from '../keys/keys';
import type { Facts } from './condition';
import type { Effect, Limit, Rule } from './schema';

export type Verdict = {
	effect: Effect;
	/** The name of what decided. */
	rule: string;
	/** Every `approve` rule that matched. An approval must satisfy them all. */
	demands: Rule[];
};

export function factsOf(caller: Caller, action: HermesAction): Facts {
	return {
		data: action.data,
		route: routeOf(action),
		requester: caller.name,
		environment: environmentOf(caller),
	};
}

/** A condition that cannot be evaluated gives `inDoubt`. */
export function applies({ route, when }: Rule | Limit, facts: Facts, inDoubt: boolean): boolean {
	if (!route.some((pattern) => matchesPattern(pattern, facts.route))) return false;
	const holds = when ? when(facts) : true;
	return typeof holds === 'boolean' ? holds : inDoubt;
}

/**
 * The strictest matching rule wins. Of what the agent wrote, only the route and `data` reach the
 * rules. `isUnlisted` marks a route that only a workflow's wildcard knows.
 */
export function judge(
	configured: Configured,
	caller: Caller,
	action: HermesAction,
	isUnlisted = false,
): Verdict {
	const { rules, default: fallback } = configured.config.policy;
	const facts = factsOf(caller, action);
	const matches =
		(effect: Effect) =>
		(rule: Rule): boolean =>
			rule.effect === effect && applies(rule, facts, effect !== 'allow');

	const block = rules.find(matches('block'));
	if (block) return { effect: 'block', rule: block.name, demands: [] };
	const demands = rules.filter(matches('approve'));
	const weight = ({ quorum = 1, approvers }: Rule): number => quorum + (approvers ? 0.5 : 0);
	const [strictest] = demands.toSorted((a, b) => weight(b) - weight(a));
	if (strictest) return { effect: 'approve', rule: strictest.name, demands };
	const allow = rules.find(matches('allow'));
	if (!allow && fallback === 'block') return { effect: 'block', rule: 'default', demands };

	const keepsStar = !allow || !!configured.operations.get(facts.route)?.needsPerson;
	const isStarred =
		keepsStar && specsOf(configured, facts.route).some((spec) => spec.isStarred(action.data));
	const hold =
		sensitivityOf(action, isStarred) ??
		(action.requires_approval ? 'requires_approval' : undefined) ??
		(!allow && isUnlisted ? `unlisted: ${facts.route}` : undefined);
	if (hold) return { effect: 'approve', rule: hold, demands };
	return allow
		? { effect: 'allow', rule: allow.name, demands }
		: { effect: fallback, rule: 'default', demands };
}
