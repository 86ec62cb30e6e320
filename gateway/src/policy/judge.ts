import { routeOf, type HermesAction } from '../../../core/action';
import { sensitivityOf } from '../../../core/approval';
import { catalog } from '../../../core/catalog';
import { HermesError } from '../../../core/error';
import type { PlainForm } from '../../../core/forms/plainForm';
import type { JsonObject } from '../../../core/json';
import { REDACTED } from '../../../core/redact';
import { CUSTOM_API_ROUTE, isRead, type RouteSpec } from '../../../core/routeSpec';
import { rulingOn } from '../../../core/rules/ruling';
import type { KnownAnswers } from '../../../core/rules/subject';
import { covers, type Proposal } from './proposal';
import { environmentOf, plainName, type Caller } from './caller';
import { forConditions, type Facts } from './facts';
import { unfitRule, unlistedRule } from './reason';
import type { Effect, GatewayPolicy, Rule } from './schema';

/** What policy needs to know of a route that the config sets up. */
export type RouteTraits = {
	/** For a route that is not in the catalog. */
	spec?: RouteSpec;
	/** If it is sensitive, no `allow` rule lifts that. */
	needsPerson?: boolean;
	/** Only lookups may use it. */
	isLookupOnly?: boolean;
	/** Whether this `data` of `custom_api.request` would make the same call as the route, or with `orBelow` one to a longer path. */
	isReachedBy?(data: JsonObject, orBelow?: boolean): boolean;
	/** The fields of `data` that its own service does not send. */
	unusedIn?(data: JsonObject): string[];
	/** Pure. Throws a HermesError for data that it cannot read. Without it, `data` is sent as written. */
	plainForm?(data: JsonObject): PlainForm;
};

/** What policy needs to know of a route that a workflow has claimed. */
export type ClaimTraits = {
	/** Only a wildcard knows the route, so the agent may have made it up to avoid a sensitive one. */
	isUnlisted?: boolean;
	/** What the workflow says about the route. */
	claimed?: RouteSpec;
};

export type Rulebook = {
	config: { policy: GatewayPolicy };
	handlers: ReadonlyMap<string, RouteTraits>;
};

/** An action, who asks for it, and what is known at that moment. */
export type Situation = {
	caller: Caller;
	action: HermesAction;
	form: Proposal['form'];
	facts: Facts;
	known?: KnownAnswers;
	now: Date;
};

/** A reason to ask a person. Where its message changes with time, `gist` is the part that stays. */
export type Hold = { rule: string; message?: string; gist?: string };

export type Verdict = {
	effect: Effect;
	/** The name of what decided. */
	rule: string;
	/** What the deciding rules want the agent and the approver to be told. */
	message?: string;
	/** Every `approve` rule that matched. An approval must satisfy them all. */
	demands: Rule[];
	/** Why the condition of the rule that blocks could not be worked out, if the data is to blame. */
	fault?: HermesError;
};

/**
 * The config and a claim can add to a catalog route's schema and make it sensitive, and cannot take
 * either away. A route that the config describes is as the config says.
 */
export function specsOf(
	{ handlers }: Rulebook,
	route: string,
	{ claimed }: ClaimTraits = {},
): RouteSpec[] {
	return [catalog.get(route), handlers.get(route)?.spec ?? claimed].filter(
		(spec) => spec !== undefined,
	);
}

export function schemasOf(rulebook: Rulebook, route: string): JsonObject[] {
	return specsOf(rulebook, route).map(({ schema }) => schema);
}

export function isLookupOnly({ config, handlers }: Rulebook, route: string): boolean {
	return (
		!!handlers.get(route)?.isLookupOnly ||
		config.policy.lookups.some((lookup) => lookup.lookup_only && lookup.route === route)
	);
}

/** Also when the agent spells out the route's address as a request of its own. */
function isClosedToAgents(rulebook: Rulebook, action: HermesAction): boolean {
	const route = routeOf(action);
	if (route !== CUSTOM_API_ROUTE) return isLookupOnly(rulebook, route);
	return (
		isLookupOnly(rulebook, route) ||
		[...rulebook.handlers].some(
			([other, { isReachedBy }]) =>
				isLookupOnly(rulebook, other) && isReachedBy?.(action.data, true),
		)
	);
}

/** A raw request would get round the rules and the schema of the route that it reaches. */
function namedRouteFor({ handlers }: Rulebook, action: HermesAction): string | undefined {
	if (routeOf(action) !== CUSTOM_API_ROUTE) return undefined;
	return [...handlers].find(([, { isReachedBy }]) => isReachedBy?.(action.data))?.[0];
}

export function joinMessages(messages: Array<string | undefined>): string | undefined {
	return [...new Set(messages)].filter(Boolean).join(' ') || undefined;
}

export function proposalOf({ caller, action, form, facts, known, now }: Situation): Proposal {
	const { data, recipients }: Partial<PlainForm> = form instanceof HermesError ? {} : form;
	const requester = plainName(caller.name);
	const subject = {
		data,
		recipients,
		context: action.context ?? {},
		facts,
		requester,
		environment: environmentOf(caller),
	};
	return {
		subject: known ? { ...subject, known } : subject,
		variables: { route: routeOf(action), now, ...subject, facts: forConditions(facts) },
		written: (form instanceof HermesError ? undefined : form.written) ?? action.data,
		form,
	};
}

/** What will be sent, as far as the service can tell. */
export function plainData({ form, written }: Pick<Proposal, 'form' | 'written'>): JsonObject {
	return form instanceof HermesError ? written : form.data;
}

/**
 * The strictest matching rule wins. Of what the agent wrote, only the route and the plain form of
 * `data` reach the rules.
 */
export function judge(rulebook: Rulebook, situation: Situation, claim: ClaimTraits = {}): Verdict {
	const { action } = situation;
	if (isClosedToAgents(rulebook, action))
		return { effect: 'block', rule: 'lookup_only', demands: [] };
	const named = namedRouteFor(rulebook, action);
	if (named) {
		const message = `This request is the route ${named}. Send it as that route.`;
		return { effect: 'block', rule: 'named_route', message, demands: [] };
	}
	const { rules, default: fallback } = rulebook.config.policy;
	const proposal = proposalOf(situation);
	const { route } = proposal.variables;
	const specs = specsOf(rulebook, route, claim);
	const target = {
		route,
		isRead: isRead(
			action,
			specs.map(({ schema }) => schema),
		),
	};
	const { effect, matches = [] } = rulingOn(rules, target, proposal) ?? {};
	const [first] = matches;
	if (effect === 'block') {
		const fault =
			first.isInDoubt && proposal.form instanceof HermesError ? proposal.form : undefined;
		return { effect, rule: first.rule.name, message: first.message, demands: [], fault };
	}
	// What the file's default blocks, only a rule of the file that surely holds can open, even to an approver.
	const opens = (rule: Rule): boolean =>
		!rule.consoleId &&
		covers(rule.route, route) &&
		rule.test(proposal, rule.effect !== 'allow') === true;
	if (fallback === 'block' && !rules.some(opens))
		return { effect: 'block', rule: 'default', demands: [] };
	const demands = matches.map(({ rule }) => rule).filter((rule) => rule.effect === 'ask');
	const message =
		effect === 'ask' ? joinMessages(matches.map((match) => match.message)) : undefined;
	const weight = ({ quorum = 1, approvers }: Rule): number => quorum + (approvers ? 0.5 : 0);
	const [strictest] = demands.toSorted((a, b) => weight(b) - weight(a));
	if (strictest) return { effect: 'approve', rule: strictest.name, message, demands };

	const allow = effect === 'allow' ? first.rule : undefined;
	const staysSensitive = !allow || !!rulebook.handlers.get(route)?.needsPerson;
	const isSensitive = staysSensitive && specs.some((spec) => spec.isSensitive(plainData(proposal)));
	const hold =
		sensitivityOf(action, isSensitive) ??
		(action.requires_approval ? 'requires_approval' : undefined) ??
		(!allow && claim.isUnlisted ? unlistedRule(route) : undefined) ??
		// No rule of the Rules page lifts the file's default.
		(fallback === 'approve' && (!allow || allow.consoleId) ? 'default' : undefined) ??
		(effect === 'ask' ? unfitRule(first.rule.name) : undefined);
	if (hold) return { effect: 'approve', rule: hold, message, demands };
	return allow
		? { effect: 'allow', rule: allow.name, demands }
		: { effect: fallback, rule: 'default', demands };
}

/** For stored facts. One from which a secret was cut is unknown, so every rule that may turn on it asks. */
export function demandsByRecord(rulebook: Rulebook, situation: Situation): Rule[] {
	const cut = Object.keys(situation.facts).filter((name) =>
		JSON.stringify(situation.facts[name]).includes(REDACTED),
	);
	if (cut.length === 0) return judge(rulebook, situation).demands;
	const facts = { ...situation.facts, ...Object.fromEntries(cut.map((name) => [name, null])) };
	const proposal = proposalOf({ ...situation, facts });
	return rulebook.config.policy.rules.filter(
		({ effect, route, test }) =>
			effect === 'ask' &&
			covers(route, routeOf(situation.action)) &&
			test(proposal, true) !== false,
	);
}
