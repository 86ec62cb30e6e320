import { HermesError } from '../error';
import { findPattern } from '../patterns';
import { answerTo, faultIn, type Condition, type Subject } from './condition';

const EFFECTS = ['allow', 'ask', 'block'] as const;

/** A row of the node's Rules. */
export type PanelRule = {
	/** Stands for the rule in results. */
	name: string;
	/** A route, or a pattern of routes. */
	route: string;
	conditions: Condition[];
	effect: (typeof EFFECTS)[number];
	message?: string;
};

export type Ruling = Pick<PanelRule, 'name' | 'effect' | 'message'>;

export function invalidPolicy(message: string, rule: string): HermesError {
	return new HermesError('INVALID_POLICY', message, { rule });
}

export function checkRules(rules: PanelRule[]): HermesError | undefined {
	for (const [index, { name, route, effect, conditions }] of rules.entries()) {
		const fault = !route
			? 'no Route is chosen'
			: EFFECTS.includes(effect)
				? conditions.map(faultIn).find(Boolean)
				: 'Then must be Allow, Ask a Person or Block';
		if (fault) return invalidPolicy(`In rule ${index + 1}, ${fault}.`, name);
	}
	return undefined;
}

/**
 * The strictest rule that applies. A condition with no answer never allows, and always asks or
 * blocks. The agent picks the labels, so only the route can make a rule allow.
 */
export function rulingOn(
	rules: PanelRule[],
	route: string,
	labels: string[],
	subject: Subject,
): Ruling | undefined {
	const covering = (effect: PanelRule['effect'], names: string[]): PanelRule[] =>
		rules.filter((rule) => rule.effect === effect && findPattern([rule.route], names));
	const mayHold = ({ conditions }: PanelRule): boolean =>
		conditions.every((condition) => answerTo(condition, subject) !== false);
	const holds = ({ conditions }: PanelRule): boolean =>
		conditions.every((condition) => answerTo(condition, subject) === true);

	const names = [route, ...labels];
	const strict = covering('block', names).find(mayHold) ?? covering('ask', names).find(mayHold);
	if (strict) return strict;
	const allowing = covering('allow', [route]);
	// If no Allow rule for the route holds, a person is asked. Otherwise "allow up to 50" would let
	// 180 run too.
	return allowing.find(holds) ?? (allowing[0] && { name: allowing[0].name, effect: 'ask' });
}
