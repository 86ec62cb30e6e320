import { findPattern } from '../patterns';
import type { Answer, Condition, Test } from './condition';
import type { Subject } from './subject';

export const EFFECTS = ['allow', 'ask', 'block'] as const;
export type Effect = (typeof EFFECTS)[number];

/** A rule, whether it was written in the node, on the Rules page or in the config. */
export type Rule<Given = Subject> = {
	/** Stands for the rule in results. */
	name: string;
	/** Routes, or patterns of routes. */
	route: string[];
	effect: Effect;
	message?: string;
	conditions: Condition[];
	/** Whether the conditions hold, with whatever else the rule has. */
	test: Test<Given>;
};

/** A rule that applies, and what the agent and the approver are told. */
type Match<Own> = { rule: Own; message?: string; isInDoubt: boolean };

/** The first match decided. With `ask`, the others are the further Ask rules that apply. */
type Ruling<Own> = { effect: Effect; matches: Array<Match<Own>> };

/** The action's route, the labels that it also goes by, and whether it changes nothing. */
type Target = { route: string; labels?: string[]; isRead: boolean };

function matchOf<Own extends Rule<never>>(rule: Own, answer: Answer): Match<Own> {
	if (typeof answer === 'boolean') return { rule, message: rule.message, isInDoubt: false };
	// The rule's own message would state as a fact what nobody knows.
	const message = `The rule "${rule.name}" could not be checked, because ${answer.doubt}.`;
	return { rule, message, isInDoubt: true };
}

/**
 * The strictest rule that applies. A condition with no answer never allows, and always asks or
 * blocks. The agent picks the labels, so only the route can make a rule allow.
 */
export function rulingOn<Given, Own extends Rule<Given>>(
	rules: Own[],
	{ route, labels = [], isRead }: Target,
	subject: Given,
): Ruling<Own> | undefined {
	const names = [route, ...labels];
	for (const effect of ['block', 'ask'] as const) {
		const matches = [];
		for (const rule of rules) {
			if (rule.effect !== effect || !findPattern(rule.route, names)) continue;
			const answer = rule.test(subject, true);
			if (answer !== false) matches.push(matchOf(rule, answer));
		}
		if (matches.length > 0)
			return { effect, matches: matches.sort((one, other) => +one.isInDoubt - +other.isInDoubt) };
	}
	let unfit: Match<Own> | undefined;
	for (const rule of rules) {
		if (rule.effect !== 'allow' || !findPattern(rule.route, [route])) continue;
		const answer = rule.test(subject, false);
		if (answer === true) return { effect: 'allow', matches: [matchOf(rule, answer)] };
		unfit ??= answer ? matchOf(rule, answer) : { rule, isInDoubt: false };
	}
	// Otherwise "allow up to 50" would let 180 run too, on a route that is not sensitive.
	return unfit && !isRead ? { effect: 'ask', matches: [unfit] } : undefined;
}
