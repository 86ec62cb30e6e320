// A limit from the Rules page starts from the actions that are on record.
import { setImmediate } from 'node:timers/promises';
import { routeOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { now } from '../../platform/clock';
import { covers } from '../../policy/proposal';
import { factsReadBy } from '../../policy/facts';
import { contentOf } from '../../policy/content';
import { proposalOf } from '../../policy/judge';
import { accountOf, chargesFor, type Charge } from '../../policy/limits';
import type { Limit } from '../../policy/schema';
import { readKnown } from '../../records/knownValues';
import { chargePast } from '../../records/limitUsage';
import {
	usesByExecutions,
	factsOfExecution,
	hasFailed,
	usesByReviews,
	type Use,
} from '../../records/pastUse';
import { catchUp } from '../activity/activity';
import type { Gateway } from '../gateway';

/** For actions that were in flight as a change was saved, and for clocks that differ. */
export const BEFORE_CHANGE_MS = 10_000;
/** A replica learns of a change within a second. One that cannot reach the database runs nothing either. */
export const AFTER_CHANGE_MS = 60_000;

async function chargeFor(gateway: Gateway, limit: Limit, use: Use): Promise<Charge | undefined> {
	const { id, at, caller, action } = use;
	if (!covers(limit.route, routeOf(action))) return undefined;
	const policy = { ...gateway.config.policy, limits: [limit] };
	const needsLog = !use.facts && factsReadBy(limit).length > 0;
	while (needsLog && !(await catchUp(gateway)));
	const facts = needsLog ? await factsOfExecution(gateway.db, id) : (use.facts ?? {});
	const situation = {
		caller,
		action,
		form: contentOf(gateway, action).form,
		facts,
		now: new Date(at),
	};
	const { subject } = proposalOf(situation);
	const known = await readKnown(gateway.db, routeOf(action), subject, limit.known, at);
	const charges = chargesFor({ ...gateway, config: { policy } }, { ...situation, known });
	return charges instanceof HermesError ? undefined : charges[0];
}

/** Charges the limit with what ran in its period, a few at a time. Nothing is charged twice. */
export async function countPast(
	gateway: Gateway,
	limit: Limit,
	from = 0,
	to = Number.MAX_SAFE_INTEGER / 1000,
): Promise<void> {
	const { db, config } = gateway;
	const span = { from: Math.max(from, now() - limit.per), to };
	if (span.from >= to) return;
	for (const source of [
		usesByReviews(db, span, config.approvals.expire_after),
		usesByExecutions(db, span),
	])
		for await (const uses of source) {
			const due: Array<Use & Charge> = [];
			for (const use of uses) {
				const charge = await chargeFor(gateway, limit, use);
				if (charge) due.push({ ...use, ...charge });
			}
			await setImmediate();
			if (due.length === 0) continue;
			await db.transaction(async (tx) => {
				const standing = [];
				for (const one of due)
					if (!one.mayFail || !(await hasFailed(tx, one.id))) standing.push(one);
				await chargePast(tx, standing);
			});
		}
}

export function countAroundChange(gateway: Gateway, limit: Limit): Promise<void> {
	const { changedAt = 0 } = limit;
	const to = Math.min(now() + BEFORE_CHANGE_MS, changedAt + AFTER_CHANGE_MS);
	return countPast(gateway, limit, changedAt - BEFORE_CHANGE_MS, to);
}

/**
 * The job that counts what this replica ran before it knew of a limit. It lets one turn pass, in
 * which the actions that began under the old policy reach the database.
 */
export function lateCounting(): (gateway: Gateway) => Promise<void> {
	const changes = new Map<string, 'seen' | 'counted'>();
	return async (gateway) => {
		for (const limit of gateway.config.policy.limits) {
			const change = `${accountOf(limit)} ${limit.changedAt}`;
			if (!limit.consoleId || changes.get(change) === 'counted') continue;
			if (changes.has(change)) await countAroundChange(gateway, limit);
			changes.set(change, changes.has(change) ? 'counted' : 'seen');
		}
	};
}
