import { DateTime } from 'luxon';
import { now } from '../../platform/clock';
import { ENVIRONMENTS } from '../../policy/caller';
import { accountOf, type Usage } from '../../policy/limits';
import type { Limit } from '../../policy/schema';
import { readBusiestRules, readOutcomeCounts, readWaits } from '../../records/activity/counts';
import { OUTCOMES, type CountedOutcome } from '../../records/activity/row';
import { readBusiest } from '../../records/limitUsage';
import { zoneOf } from './activity';
import type { Gateway } from '../gateway';

const DAYS = 30;

type Counts = Record<CountedOutcome, number>;
type Period = { counts: Counts; decisions: number; medianMs?: number; slowMs?: number };
type Overview = {
	/** The oldest first. */
	days: Array<{ date: string; counts: Counts }>;
	today: Period;
	month: Period;
	rules: Array<{ name: string; total: number }>;
	/** For a limit that is kept by a value, the value that has used the most. */
	limits: Array<{ limit: Limit; environment: string; used: Usage }>;
};

const none = (): Counts => Object.fromEntries(OUTCOMES.map((outcome) => [outcome, 0])) as Counts;

async function periodOf({ db }: Gateway, since: number, days: Overview['days']): Promise<Period> {
	const counts = none();
	for (const day of days) for (const outcome of OUTCOMES) counts[outcome] += day.counts[outcome];
	const waits = (await readWaits(db, since)).sort((one, other) => one - other);
	const within = (share: number): number | undefined => waits[Math.ceil(waits.length * share) - 1];
	return { counts, decisions: waits.length, medianMs: within(0.5), slowMs: within(0.9) };
}

async function usesOf({ db }: Gateway, limit: Limit): Promise<Overview['limits']> {
	const uses = await Promise.all(
		ENVIRONMENTS.map(async (environment) => ({
			limit,
			environment,
			used: await readBusiest(db, limit, accountOf(limit, environment)),
		})),
	);
	return uses.filter(({ used }, index) => index === 0 || used.count > 0);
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
