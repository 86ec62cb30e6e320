import {
	REPEAT_EFFECTS,
	routeOf,
	type HermesAction,
	type RepeatEffect,
} from '../../../core/action';
import { HermesError } from '../../../core/error';
import { canonicalJson, sha256 } from '../../../core/json';
import { dayInWords, likenessByFields, likenessOfData } from '../../../core/repeats';
import { isoTime } from '../platform/clock';
import { environmentOfOwner } from './caller';
import type { Content } from './content';
import { joinMessages, plainData, type Hold, type Rulebook } from './judge';
import { covers } from './proposal';
import { repeatWindow } from './schema';

export type RepeatRule = {
	/** Stands for the rule in results and records. */
	name: string;
	effect: RepeatEffect;
	/** In milliseconds, and infinite for `forever`. */
	within: number;
	/** The fields that identify the thing. With none, all of the data and the context do. */
	same: string[];
	/** The pattern by which an admin's rule covers the action. A request's own rule has none. */
	pattern?: string;
	message?: string;
};

/** The hashes by which an action is stored, and those by which it finds its repeats. */
export type RepeatKeys = { same: string; stored: string[]; sought: string[]; locks: string[] };

/** An earlier action that is the same as this one, or nearly. */
export type Match = {
	/** The execution, or else the approval. Retention may have removed it. */
	id: string;
	is_same: 0 | 1;
	status: 'completed' | 'running' | 'unknown' | 'reviewed' | 'waiting';
	at: number;
};

function hashKeys(owner: string, content: Content, fields: string[]): RepeatKeys | string {
	const { route, action, form } = content;
	const data = plainData({ form, written: action.data });
	const isNamed = fields.length > 0;
	const likeness = isNamed
		? likenessByFields(fields, { data, context: action.context })
		: likenessOfData(data);
	if (typeof likeness === 'string') return likeness;
	const scope = canonicalJson(
		isNamed
			? [environmentOfOwner(owner), route, fields]
			: [owner, route, action.context, action.tool?.version],
	);
	const hashOf = (text: string): string => sha256(scope + text).slice(0, 24);
	const stem = hashOf(likeness.stem);
	const same = likeness.same === likeness.stem ? stem : hashOf(likeness.same);
	const shorter = likeness.shorter.map(hashOf);
	// Two values that only share a shorter form, such as the year, are no match.
	const asShorter = (hash: string): string => `<${hash}`;
	const own = isNamed ? [...new Set([stem, same])] : [stem];
	return {
		same,
		stored: [...own, ...shorter.map(asShorter)],
		sought: isNamed ? [...own, asShorter(stem), ...shorter] : own,
		locks: [...own, ...shorter],
	};
}

const hashed = new WeakMap<Content, Map<string, RepeatKeys | string>>();

/** Gives the name of a field that the action lacks, if there is one. */
export function repeatKeysOf(
	owner: string,
	content: Content,
	fields: string[],
): RepeatKeys | string {
	const byFields = hashed.get(content) ?? new Map<string, RepeatKeys | string>();
	const keys = byFields.get(fields.join()) ?? hashKeys(owner, content, fields);
	hashed.set(content, byFields.set(fields.join(), keys));
	return keys;
}

const STATES: Record<Match['status'], string> = {
	completed: 'was already carried out on',
	running: 'is already being carried out, since',
	reviewed: 'was already let through on',
	unknown: 'may already have been carried out on',
	waiting: 'is already waiting for approval, since',
};

export const stateInWords = ({ status, at }: Pick<Match, 'status' | 'at'>): string =>
	`${STATES[status]} ${dayInWords(at)}`;

/** What the agent and the approver are told. The gist is the part that stays as the earlier action goes on. */
export function repeatInWords(rule: RepeatRule, found: Match | string): Hold {
	const hold = (gist: string, sentence = gist): Hold => ({
		rule: rule.name,
		message: joinMessages([sentence, rule.message]),
		gist,
	});
	if (typeof found === 'string')
		return hold(`Hermes cannot tell if this is a repeat, since ${found}.`);
	const named = rule.same.length > 0 && rule.same.join(' and ').replaceAll('context.', '');
	// The other may be a step of the same plan, so a yes must still hold once that has run.
	const near = `An action with nearly the same ${named || 'data'}`;
	if (!found.is_same) return hold(near, `${near} ${stateInWords(found)}.`);
	const time = `${isoTime(found.at)?.slice(0, 16).replace('T', ' ')} UTC`;
	const gist = `(${found.status === 'waiting' ? 'asked for ' : ''}${time})`;
	const subject = named ? `An action with the same ${named}` : 'The same action';
	return hold(gist, `${subject} ${stateInWords(found)} ${gist}.`);
}

/** Throws if the request's window cannot be read. */
export function requestedRepeatRule(action: HermesAction): RepeatRule[] {
	const { on_repeat, repeat_within, repeat_same: same = [] } = action;
	if (!on_repeat && !repeat_within && same.length === 0) return [];
	const { data: within, error } = repeatWindow.safeParse(repeat_within);
	if (error) throw new HermesError('VALIDATION_ERROR', `repeat_within ${error.issues[0].message}.`);
	return [{ name: 'repeat: on_repeat', effect: on_repeat ?? 'approve', within, same }];
}

export const strictnessOf = ({ effect }: Pick<RepeatRule, 'effect'>): number =>
	REPEAT_EFFECTS.indexOf(effect);

/** A door's own default holds where the config says nothing about the route. */
export function repeatRulesFor(
	rulebook: Rulebook,
	action: HermesAction,
	doorDefault?: RepeatRule,
): RepeatRule[] {
	const route = routeOf(action);
	const configured = rulebook.config.policy.repeats.flatMap((rule) => {
		const pattern = rule.route.find((one) => covers([one], route));
		return pattern ? { ...rule, pattern, name: `repeat: ${rule.name ?? route}` } : [];
	});
	return [
		...(configured.length === 0 && doorDefault ? [doorDefault] : configured),
		...requestedRepeatRule(action),
	];
}

/** For a request with no idempotency key, where nothing else could tell a second try from a second action. */
export const WITHOUT_A_KEY: RepeatRule = {
	name: 'repeat: no key',
	effect: 'approve',
	within: repeatWindow.parse(undefined),
	same: [],
};
