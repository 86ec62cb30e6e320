import { TOOL_SERVICE, type HermesAction } from '../../../../core/action';
import { setImmediate } from 'node:timers/promises';
import { catalog } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { shippedRouteSpec } from '../../../../core/routeSpec';
import { ownerOf, type Caller } from '../../policy/caller';
import { contentOf } from '../../policy/content';
import type { Facts } from '../../policy/facts';
import type { ClaimTraits, Verdict } from '../../policy/judge';
import { chargesFor, type Usage } from '../../policy/limits';
import { reasonInStoredRule } from '../../policy/reason';
import { repeatKeysOf, repeatRulesFor } from '../../policy/repeats';
import type { Activity } from '../../records/activity/read';
import type { Claim } from '../../records/subscriptions';
import { requesterOf } from '../../records/approvals/row';
import { decide, type Decision } from '../actions/decide';
import { withKnownValues } from '../actions/gather';
import { situationIn, withNoRecords, type Known } from '../actions/whatIsKnown';
import { requestFor, type FollowUp, type Intent } from '../actions/read';
import { handlerAmong, onlyReads } from '../actions/routeRegistry';
import type { Configured, Gateway } from '../gateway';

/** `demands` is left out where no verdict was reached. */
export type Ruling = Pick<Verdict, 'effect' | 'rule'> & Partial<Pick<Verdict, 'demands'>>;

const BY_POLICY: Intent = { asks: 'never', followUp: { on_approval: 'report' } };

/** The action is judged as a review, since a simulation performs nothing and needs no route to be set up. */
export function simulated(
	gateway: Configured,
	caller: Caller,
	action: HermesAction,
	facts: Facts,
	now: Date,
	intent = BY_POLICY,
): Known {
	return { ...withNoRecords(gateway, requestFor(gateway, caller, action, intent), [], facts), now };
}

/** What the rules and limits made of a simulated action. */
export function rulingOf(decision: Decision): Ruling {
	const { verdict, checked, error } = decision as Extract<Decision, { kind: 'refuse' }>;
	if (error?.code === 'LIMIT_EXCEEDED') return { effect: 'block', rule: `${error.details.rule}` };
	const { effect, rule, demands } = (verdict ?? checked?.verdict) as Verdict;
	return decision.kind === 'ask' && effect === 'allow'
		? { effect: 'approve', rule: decision.hold.rule, demands }
		: { effect, rule, demands };
}

/** The workflow had a person asked, although the policy would have let the action run. */
export function wasAskedAnyway({ firstEntry }: Activity): boolean {
	const { type, facts } = firstEntry ?? {};
	return (
		type === 'approval.requested' && facts?.effect === 'allow' && facts.rule === 'requires_approval'
	);
}

/** The kind of review, if it was one. Entries of release 0.1.0 do not say, but only reviews have these routes. */
function pastReview({ firstEntry, route, requested }: Activity): FollowUp['review'] | 'always' {
	const { type, facts } = firstEntry ?? {};
	if (facts?.review) return facts.review as FollowUp['review'] | 'always';
	if (!route.startsWith(`${TOOL_SERVICE}.`) || requested?.tool) return undefined;
	return type === 'approval.allowed' && facts?.rule === 'default' ? 'if_held' : 'unless_allowed';
}

function pastIntent(past: Activity): Intent {
	const review = pastReview(past);
	if (!review && !wasAskedAnyway(past)) return BY_POLICY;
	return {
		asks: 'always',
		followUp: { on_approval: 'report', review: review === 'always' ? undefined : review },
	};
}

/** Whether the action would have run, and so have used its limits. */
function wouldRun({ kind }: Decision, { status }: Activity): boolean {
	const gotNoYes = ['rejected', 'expired', 'pending', 'approval_required'].includes(status);
	return (
		kind !== 'refuse' &&
		!['failed', 'paused', 'repeated'].includes(status) &&
		!(kind === 'ask' && gotNoYes)
	);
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

/** Gives a function that decides past actions again, oldest first, and counts the limits as it goes. */
export function replayer(gateway: Gateway, claims: Claim[]): (past: Past) => Promise<Ruling> {
	const accounts = new Map<string, Usage & { entries: Array<{ at: number; amount: number }> }>();
	let count = 0;
	return async (past) => {
		// Thousands of these must not hold up the actions.
		if (++count % 200 === 0) await setImmediate();
		const { at, route, requested } = past;
		const caller = requesterOf(past);
		const facts = requested.facts ?? {};
		const known = await withKnownValues(
			gateway.db,
			gateway,
			simulated(gateway, caller, requested, facts, new Date(at), pastIntent(past)),
			at,
		);
		const review = pastReview(past);
		const charges = review === 'always' ? [] : chargesFor(gateway, situationIn(known, facts));
		const room = (charges instanceof HermesError ? [] : charges).map((charge) => {
			const used = accounts.get(charge.account) ?? { count: 0, total: 0, entries: [] };
			accounts.set(charge.account, used);
			for (; used.entries[0]?.at <= at - charge.limit.per; used.count--)
				used.total -= used.entries.shift()?.amount ?? 0;
			return { ...charge, used };
		});
		const decision = decide(gateway, {
			...known,
			claim:
				review || requested.tool
					? known.claim
					: (handlerAmong(gateway, claims, caller, route) ?? pastClaim(past)),
			room: charges instanceof HermesError ? charges : room,
		});
		for (const { used, amount } of wouldRun(decision, past) ? room : []) {
			used.entries.push({ at, amount });
			Object.assign(used, { count: used.count + 1, total: used.total + amount });
		}
		return rulingOf(decision);
	};
}

/** A `replayer` that also applies the policy's repeat rules. An action that would get the first result counts as blocked. */
export function replayerWithRepeats(
	gateway: Gateway,
	claims: Claim[],
): (past: Past) => Promise<Ruling> {
	const replay = replayer(gateway, claims);
	const done = new Map<string, Array<{ same: string; at: number }>>();
	return async (past) => {
		const { requester: name, environment, requested: action, at, status } = past;
		const rules = repeatRulesFor(gateway, action).filter(({ pattern }) => pattern);
		let ruling = await replay(past);
		if (rules.length === 0 || onlyReads(gateway, action) || action.tool?.read_only) return ruling;
		const [owner, content] = [ownerOf({ name, environment }), contentOf(gateway, action)];
		const keysBy = rules.map(({ same }) => repeatKeysOf(owner, content, same));
		for (const [index, keys] of keysBy.entries()) {
			const { name: rule, effect, within } = rules[index];
			const isLacking = typeof keys === 'string';
			const earlier = (isLacking ? [] : keys.sought)
				.flatMap((hash) => done.get(hash) ?? [])
				.filter((one) => at - one.at < within);
			const isSame = !isLacking && earlier.some(({ same }) => same === keys.same);
			if (isSame && effect !== 'approve') ruling = { effect: 'block', rule };
			else if ((isLacking || earlier.length > 0) && ruling.effect === 'allow')
				ruling = { effect: 'approve', rule };
		}
		if (
			ruling.effect !== 'block' &&
			['completed', 'unknown', 'running', 'approved'].includes(status)
		)
			for (const { stored, same } of keysBy.filter((keys) => typeof keys !== 'string'))
				for (const hash of stored)
					done.set(hash, [...(done.get(hash)?.slice(-20) ?? []), { same, at }]);
		return ruling;
	};
}
