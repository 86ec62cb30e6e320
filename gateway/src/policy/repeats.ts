import {
	REPEAT_EFFECTS,
	routeOf,
	type HermesAction,
	type RepeatEffect,
} from '../../../core/action';
import { HermesError } from '../../../core/error';
import { canonicalJson, sha256 } from '../../../core/json';
import { duration } from '../platform/config/values';
import { covers } from './applies';
import { plainData, plainFormOf, type Rulebook } from './judge';
import { DEFAULT_REPEAT_WINDOW } from './schema';

/** `name` stands for the rule in results and records. `within` is in milliseconds. */
export type RepeatRule = { name: string; effect: RepeatEffect; within: number; message?: string };

/** What two requests share if one repeats the other. For most actions it is the `fingerprint`. */
export function repeatKeyOf(
	rulebook: Rulebook,
	action: HermesAction,
	fingerprint?: string,
): string {
	const data = plainData({ form: plainFormOf(rulebook, action), written: action.data });
	if (fingerprint && data === action.data && !action.context) return fingerprint;
	return sha256(canonicalJson({ route: routeOf(action), data, context: action.context }));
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
