import { DateTime } from 'luxon';
import { now } from '../../platform/clock';
import { valuesIn } from '../../platform/searchText';
import { ENVIRONMENTS } from '../../policy/caller';
import { accountOf, valueKeptBy } from '../../policy/limits';
import type { Limit } from '../../policy/schema';
import { readBusiestRules, readOutcomeCounts, readWaits } from '../../records/activity/counts';
import { findActivityOf } from '../../records/activity/read';
import { OUTCOMES, type CountedOutcome } from '../../records/activity/row';
import { findLatestUse, readBusiest } from '../../records/limitUsage';
import { situationIn } from '../actions/whatIsKnown';
import { simulated } from '../policy/simulate';
import { zoneOf } from './activity';
import type { Gateway } from '../gateway';

const DAYS = 30;

type Counts = Record<CountedOutcome, number>;
type Period = { counts: Counts; decisions: number; medianMs?: number; slowMs?: number };
type LimitUse = {
	limit: Limit;
	environment: string;
	measure: 'count' | 'total';
	used: number;
	most: number;
	/** For a limit that is kept by a value, the value that has used the most. */
	whose?: string;
};
type Overview = {
	/** The oldest first. */
	days: Array<{ date: string; counts: Counts }>;
	today: Period;
	month: Period;
	rules: Array<{ name: string; total: number }>;
	limits: LimitUse[];
};

const none = (): Counts => Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Counts;

async function periodOf({ db }: Gateway, since: number, days: Overview['days']): Promise<Period> {
	const counts = none();
	for (const day of days) for (const outcome of OUTCOMES) counts[outcome] += day.counts[outcome];
	const waits = (await readWaits(db, since)).sort((one, other) => one - other);
	const within = (share: number): number | undefined => waits[Math.ceil(waits.length * share) - 1];
	return { counts, decisions: waits.length, medianMs: within(0.5), slowMs: within(0.9) };
}

/** An account is named by a hash, so its value is read from its latest action, unless that has been purged. */
async function valueOf(
	gateway: Gateway,
	limit: Limit,
	account: string,
): Promise<string | undefined> {
	const ids = limit.by && (await findLatestUse(gateway.db, account));
	const row = ids && (await findActivityOf(gateway.db, ...ids));
	if (!row?.action) return undefined;
	const { requester: name, environment, action, at } = row;
	const facts = action.facts ?? {};
	const known = simulated(
		gateway,
		{ name, role: 'agent', environment },
		action,
		facts,
		new Date(at),
	);
	return valuesIn(valueKeptBy(limit, situationIn(known, facts)))[0]?.slice(0, 100);
}

async function usesOf(gateway: Gateway, limit: Limit): Promise<LimitUse[]> {
	const uses = [];
	for (const environment of ENVIRONMENTS)
		for (const measure of ['count', 'total'] as const) {
			const most = measure === 'count' ? limit.count : limit.sum?.max;
			if (most === undefined) continue;
			const own = accountOf(limit, environment);
			const { used, account } = await readBusiest(gateway.db, limit, own, measure);
			const whose = await valueOf(gateway, limit, account);
			if (used > 0 || environment === 'production')
				uses.push({ limit, environment, measure, used, most, whose });
		}
	return uses;
}

export async function overviewOf(gateway: Gateway): Promise<Overview> {
	const today = DateTime.fromMillis(now(), { zone: zoneOf(gateway) }).startOf('day');
	const starts = Array.from({ length: DAYS }, (_, index) =>
		today.minus({ days: DAYS - 1 - index }),
	);
	const times = starts.map((start) => start.toMillis());
	const days = starts.map((start) => ({ date: start.toISODate() ?? '', counts: none() }));
	for (const { period, name, count } of await readOutcomeCounts(gateway.db, times[0]))
		days[times.findLastIndex((time) => time <= period)].counts[name as CountedOutcome] += count;
	return {
		days,
		today: await periodOf(gateway, times[DAYS - 1], days.slice(-1)),
		month: await periodOf(gateway, times[0], days),
		rules: await readBusiestRules(gateway.db, times[0]),
		limits: (
			await Promise.all(gateway.config.policy.limits.map((limit) => usesOf(gateway, limit)))
		).flat(),
	};
}
