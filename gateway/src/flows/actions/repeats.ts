// Finds out whether an action repeats an earlier one.
import type { RepeatEffect } from '../../../../core/action';
import { canonicalJson } from '../../../../core/json';
import { monotonic, now } from '../../platform/clock';
import type { MayLock } from '../../platform/database/database';
import type { Content } from '../../policy/content';
import { indexForRepeats, knownIndexesFor, type Indexed } from '../../policy/indexes';
import type { Hold } from '../../policy/judge';
import {
	repeatInWords,
	repeatKeysOf,
	repeatRulesFor,
	strictnessOf,
	type Match,
	type RepeatRule,
} from '../../policy/repeats';
import { findExecution } from '../../records/executions/read';
import { executedAction, type ExecutionRow } from '../../records/executions/row';
import { findMatch } from '../../records/repeatKeys';
import type { Gateway } from '../gateway';
import { isRead, LONGEST_READING_MS, readPast } from '../policy/readPast';
import type { ActionRequest } from './read';
import { handlerFor } from './routeRegistry';

/** What one rule makes of an action. Only the very same is blocked or replayed, and any doubt asks a person. */
export type Repeat = {
	rule: RepeatRule;
	effect: RepeatEffect;
	hold: Hold;
	match?: Match;
	/** The first run, if its result may be given to this requester. */
	execution?: ExecutionRow;
	/** The first was someone else's, so the rules must pass this one before it may learn of that. */
	isOthers?: boolean;
};

/** The index that the rule needs, and how far back. A review counts from its yes, which can come late. */
function needOf({ config }: Gateway, rule: RepeatRule, route: string): [Indexed, number] {
	const since = Math.max(0, now() - rule.within - config.approvals.expire_after);
	return [indexForRepeats(config, rule, rule.pattern ?? route), since];
}

/** Before the transaction: gives a rule that is new a moment to read the past. */
export async function readPastFor(gateway: Gateway, request: ActionRequest): Promise<void> {
	const { caller, content, followUp, repeatDefault } = request;
	const deadline = monotonic() + LONGEST_READING_MS;
	for (const index of knownIndexesFor(gateway.config.policy, content.route))
		if (!isRead(gateway, index)) await readPast(gateway, index, 0, deadline);
	for (const rule of repeatRulesFor(gateway, content.action, repeatDefault)) {
		const [index, since] = needOf(gateway, rule, content.route);
		if (isRead(gateway, index, since)) continue;
		// An agent can make up routes without end, and each would get an index.
		const isReal =
			content.action.tool ??
			(followUp.on_approval === 'report' ||
				(await handlerFor(gateway.db, gateway, caller, content.route)));
		if (isReal || rule.pattern || index.route === '*')
			await readPast(gateway, index, since, deadline);
	}
}

/** Keeps a request for the same action, or nearly the same, waiting until this transaction ends. */
export async function lockRepeats(
	reader: MayLock,
	{ caller }: ActionRequest,
	content: Content,
	rules: RepeatRule[],
): Promise<void> {
	const locks = rules.flatMap(({ same }) => {
		const keys = repeatKeysOf(caller.name, content, same);
		return typeof keys === 'string' ? content.contentKey : keys.locks;
	});
	for (const name of [...new Set(locks)].sort()) await reader.lock?.(`repeat ${name}`);
}

/** `own` is the request's approval. Of two that wait, the first to run wins, so the other does not count then. */
type Own = { id: string; seesWaiting?: boolean };

async function repeatBy(
	reader: MayLock,
	gateway: Gateway,
	{ caller, followUp }: ActionRequest,
	content: Content,
	rule: RepeatRule,
	own?: Own,
): Promise<Repeat | undefined> {
	const asking = (found: Match | string): Repeat => ({
		rule,
		effect: 'approve',
		hold: repeatInWords(rule, found),
	});
	const keys = repeatKeysOf(caller.name, content, rule.same);
	if (typeof keys === 'string') return asking(`it has no ${keys}`);
	const isReview = followUp.on_approval === 'report';
	const match = await findMatch(reader, keys, {
		since: Math.max(0, now() - rule.within),
		except: own?.id ?? '',
		withWaiting: own ? !!own.seesWaiting : rule.same.length > 0 || !isReview,
		withAllReviews: isReview,
	});
	if (!match?.is_same && !isRead(gateway, ...needOf(gateway, rule, content.route)))
		return asking('it is still reading the earlier actions');
	if (!match?.is_same) return match && { ...asking(match), match };
	const execution = await findExecution(reader, match.id);
	const isOwnKey = execution?.requester === caller.name;
	const [before, given] = [execution && executedAction(execution), content.action];
	return {
		...asking(match),
		effect: rule.effect,
		match,
		// A review would take a result for a yes. A key may not read another's by a rule that it wrote itself.
		execution: !isReview && (isOwnKey || rule.pattern) ? execution : undefined,
		isOthers:
			rule.same.length > 0 &&
			!(isOwnKey && canonicalJson(before?.context) === canonicalJson(given.context)),
	};
}

/** What the strictest of the rules says. */
export async function findRepeat(
	reader: MayLock,
	gateway: Gateway,
	request: ActionRequest,
	content: Content,
	rules: RepeatRule[],
	own?: Own,
): Promise<Repeat | undefined> {
	await lockRepeats(reader, request, content, rules);
	const found = await Promise.all(
		rules.map((rule) => repeatBy(reader, gateway, request, content, rule, own)),
	);
	const closeness = ({ match }: Repeat): number => match?.is_same ?? -1;
	return found
		.filter((repeat) => repeat !== undefined)
		.sort(
			(one, other) => strictnessOf(other) - strictnessOf(one) || closeness(other) - closeness(one),
		)[0];
}
