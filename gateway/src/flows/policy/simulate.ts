import { setImmediate } from 'node:timers/promises';
import type { HermesAction } from '../../../../core/action';
import { catalog } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { shippedRouteSpec } from '../../../../core/routeSpec';
import type { Caller } from '../../policy/caller';
import type { Facts } from '../../policy/facts';
import type { ClaimTraits, Verdict } from '../../policy/judge';
import { chargesFor, type Usage } from '../../policy/limits';
import { reasonInStoredRule } from '../../policy/reason';
import type { Activity } from '../../records/activity/read';
import type { Claim } from '../../records/subscriptions';
import { decide, type Decision } from '../actions/decide';
import { situationIn, withNoRecords, type Known } from '../actions/gather';
import { requestFor } from '../actions/read';
import { handlerAmong } from '../actions/routeRegistry';
import type { Configured } from '../gateway';

export type Ruling = Pick<Verdict, 'effect' | 'rule'>;

/** As a review, since a simulation performs nothing and needs no route to be set up. */
export function simulated(
	gateway: Configured,
	caller: Caller,
	action: HermesAction,
	facts: Facts,
	now: Date,
): Known {
	const intent = { asks: 'never', followUp: { on_approval: 'report' } } as const;
	return { ...withNoRecords(gateway, requestFor(gateway, caller, action, intent), [], facts), now };
}

/** What the rules and limits made of a simulated action. */
export function rulingOf(decision: Decision): Ruling {
	const { verdict, checked, error } = decision as Extract<Decision, { kind: 'refuse' }>;
	if (error?.code === 'LIMIT_EXCEEDED') return { effect: 'block', rule: `${error.details.rule}` };
	const { effect, rule } = (verdict ?? checked?.verdict) as Verdict;
	return { effect, rule };
}

/** For a claim that is gone, what it said at the time is read from the rule that decided. */
function pastClaim({ rule, route }: Activity): ClaimTraits {
	const wasSensitive = rule === `catalog: ${route}` && !catalog.has(route);
	return {
		isUnlisted: reasonInStoredRule(rule ?? '').kind === 'unlisted',
		claimed: wasSensitive ? shippedRouteSpec(route, { 'x-sensitive': true }) : undefined,
	};
}

export type Past = Activity & Required<Pick<Activity, 'requested'>>;

export const isKept = (row: Activity): row is Past => !!row.requested;

/** Gives a function that decides past actions again, oldest first, counting limits as if all that was not refused had run. */
export function replayer(gateway: Configured, claims: Claim[]): (past: Past) => Promise<Ruling> {
	const accounts = new Map<string, Usage & { entries: Array<{ at: number; amount: number }> }>();
	let count = 0;
	return async (past) => {
		// Thousands of these must not hold up the actions.
		if (++count % 200 === 0) await setImmediate();
		const { requester: name, environment, at, route, requested } = past;
		const caller = { name, role: 'agent', environment } as const;
		const facts = requested.facts ?? {};
		const known = simulated(gateway, caller, requested, facts, new Date(at));
		const charges = chargesFor(gateway, situationIn(known, facts));
		const room = (charges instanceof HermesError ? [] : charges).map((charge) => {
			const used = accounts.get(charge.account) ?? { count: 0, total: 0, entries: [] };
			accounts.set(charge.account, used);
			for (; used.entries[0]?.at <= at - charge.limit.per; used.count--)
				used.total -= used.entries.shift()?.amount ?? 0;
			return { ...charge, used };
		});
		const decision = decide(gateway, {
			...known,
			claim: handlerAmong(gateway, claims, caller, route) ?? pastClaim(past),
			room: charges instanceof HermesError ? charges : room,
		});
		for (const { used, amount } of decision.kind === 'refuse' ? [] : room) {
			used.entries.push({ at, amount });
			Object.assign(used, { count: used.count + 1, total: used.total + amount });
		}
		return rulingOf(decision);
	};
}
