import {
	REPEAT_EFFECTS,
	routeOf,
	type HermesAction,
	type RepeatEffect,
} from '../../../core/action';
import { HermesError } from '../../../core/error';
import { isoTime } from '../platform/clock';
import { duration } from '../platform/config/values';
import { covers } from './proposal';
import { joinMessages, type Hold, type Rulebook } from './judge';
import { DEFAULT_REPEAT_WINDOW } from './schema';

/** `name` stands for the rule in results and records. `within` is in milliseconds. */
export type RepeatRule = { name: string; effect: RepeatEffect; within: number; message?: string };

const STATES: Record<string, string> = {
	completed: 'was already carried out',
	running: 'is already being carried out',
	reviewed: 'was already let through',
	unknown: 'may already have been carried out',
};

/** What the agent and the approver are told of the same action, as it was done before. */
export function repeatInWords({
	rule,
	status,
	at,
}: {
	rule: RepeatRule;
	status: string;
	at: number;
}): Hold {
	const gist = `(${isoTime(at)?.slice(0, 16).replace('T', ' ')} UTC)`;
	const message = joinMessages([`The same action ${STATES[status]} ${gist}.`, rule.message]);
	return { rule: rule.name, message, gist };
}

/** Throws if the request's window cannot be read. */
export function requestedRepeatRule({ on_repeat, repeat_within }: HermesAction): RepeatRule[] {
	if (!on_repeat && !repeat_within) return [];
	const { data: within, error } = duration.safeParse(repeat_within ?? DEFAULT_REPEAT_WINDOW);
	if (error) throw new HermesError('VALIDATION_ERROR', `repeat_within ${error.issues[0].message}.`);
	return [{ name: 'repeat: on_repeat', effect: on_repeat ?? 'approve', within }];
}

/** The strictest first. A door's own default holds where the config says nothing about the route. */
export function repeatRulesFor(
	rulebook: Rulebook,
	action: HermesAction,
	doorDefault?: RepeatRule,
): RepeatRule[] {
	const route = routeOf(action);
	const configured = rulebook.config.policy.repeats
		.filter((rule) => covers(rule.route, route))
		.map((rule) => ({ ...rule, name: `repeat: ${rule.name ?? route}` }));
	const rules = [
		...(configured.length === 0 && doorDefault ? [doorDefault] : configured),
		...requestedRepeatRule(action),
	];

	const rank = ({ effect }: RepeatRule): number => REPEAT_EFFECTS.indexOf(effect);
	return rules.sort((one, other) => rank(other) - rank(one));
}

/** For a request with no idempotency key, where nothing else could tell a second try from a second action. */
export const WITHOUT_A_KEY: RepeatRule = {
	name: 'repeat: no key',
	effect: 'approve',
	within: duration.parse(DEFAULT_REPEAT_WINDOW),
};
