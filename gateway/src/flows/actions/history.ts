import type { HermesAction } from '../../../../core/action';
import { isoTime, now } from '../../platform/clock';
import type { MayLock, Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { joinMessages, type Hold, type Situation, type Verdict } from '../../policy/judge';
import { chargesFor, type Charge } from '../../policy/limits';
import { repeatKeyOf, repeatRulesFor, type RepeatRule } from '../../policy/repeats';
import { findRepeated } from '../../records/executions/read';
import type { ExecutionRow } from '../../records/executions/row';
import { findExceeded } from '../../records/limitUsage';
import { blocked } from './assess';
import type { Gateway } from '../gateway';
import { onlyReads } from './routeRegistry';

/** An earlier execution that the request repeats, and the strictest rule that has a say on it. */
export type Repeat = { rule: RepeatRule; execution: ExecutionRow };

/** What earlier actions mean for this one, if they do not refuse it. */
type History = { charges: Charge[]; holds: Hold[] };

/** Gives the action's repeat key. In a transaction, another request with that key waits until it ends. */
export async function lockTwins(
	reader: MayLock,
	gateway: Gateway,
	action: HermesAction,
): Promise<string> {
	const key = repeatKeyOf(gateway, action);
	await reader.lock?.(`repeat ${key}`);
	return key;
}

/** A read is never a repeat. */
export async function repeatRulesOn(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	doorDefault: RepeatRule | undefined,
): Promise<RepeatRule[]> {
	const rules = repeatRulesFor(gateway, action, doorDefault);
	return rules.length > 0 && (await onlyReads(reader, gateway, caller, action)) ? [] : rules;
}

export async function findRepeat(
	reader: MayLock,
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	rules: RepeatRule[],
): Promise<Repeat | undefined> {
	if (rules.length === 0) return undefined;
	const execution = await findRepeated(reader, caller, await lockTwins(reader, gateway, action));
	if (!execution) return undefined;
	const age = execution.status === 'completed' ? now() - (execution.finished_at ?? 0) : 0;
	const rule = rules.find(({ within }) => age < within);
	return rule && { rule, execution };
}

function holdFor({ rule, execution: { status, created_at } }: Repeat): Hold {
	const state =
		status === 'completed'
			? 'was already carried out'
			: status === 'running'
				? 'is already being carried out'
				: 'may already have been carried out';
	const since = `${isoTime(created_at)?.slice(0, 16).replace('T', ' ')} UTC`;
	return {
		rule: rule.name,
		message: joinMessages([`The same action ${state} (${since}).`, rule.message]),
	};
}

/** Throws if a limit or a repeat refuses the action. The holds are what an approval lifts. */
export async function weighHistory(
	reader: MayLock,
	gateway: Gateway,
	situation: Situation,
	repeat: Repeat | undefined,
): Promise<History> {
	if (repeat?.rule.effect === 'block') throw blocked(situation.action, holdFor(repeat));
	const charges = chargesFor(gateway, situation);
	const exceeded = await findExceeded(reader, charges);
	const refusal = exceeded.find(({ limit }) => limit.when_exceeded === 'block');
	if (refusal) throw refusal.error;
	const overLimit = exceeded.map(({ limit, error }) => ({
		rule: limit.name,
		message: limit.message ?? error.message,
	}));
	return { charges, holds: [...(repeat ? [holdFor(repeat)] : []), ...overLimit] };
}

/** All the reasons to ask a person as one. A rule of the policy names it before any other. */
export function combinedHold(verdict: Verdict, holds: Hold[]): Hold | undefined {
	const own = verdict.effect === 'approve' ? [verdict] : [];
	const all = verdict.demands.length > 0 ? [...own, ...holds] : [...holds, ...own];
	return all[0] && { rule: all[0].rule, message: joinMessages(all.map(({ message }) => message)) };
}
