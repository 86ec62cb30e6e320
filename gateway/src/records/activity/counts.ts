import type { Reader, Transaction } from '../../platform/database/database';
import { insertRows } from '../rows';
import { outcomeOf, type ActivityRow } from './row';

/** Every time zone's day starts at the start of one of these. */
const PERIOD_MS = 15 * 60_000;

type CountRow = { kind: 'outcome' | 'rule'; period: number; name: string; count: number };

export type Tally = Map<string, CountRow>;

/** Adds a row to the tally, or with -1 takes it off. */
export function countRow(tally: Tally, row: ActivityRow, step: 1 | -1): void {
	const period = row.at - (row.at % PERIOD_MS);
	for (const [kind, name] of [
		['outcome', outcomeOf(row)],
		['rule', row.would ? null : row.rule],
	] as const) {
		if (!name) continue;
		const key = `${kind} ${period} ${name}`;
		const counted = tally.get(key) ?? { kind, period, name, count: 0 };
		counted.count += step;
		tally.set(key, counted);
	}
}

export function storeTally(tx: Transaction, tally: Tally): Promise<void> {
	const ending =
		'ON CONFLICT (kind, period, name) DO UPDATE SET count = activity_counts.count + excluded.count';
	return insertRows(
		tx,
		'activity_counts',
		[...tally.values()].filter(({ count }) => count !== 0),
		ending,
	);
}

export function readOutcomeCounts(reader: Reader, since: number): Promise<CountRow[]> {
	return reader.all(
		"SELECT period, name, count FROM activity_counts WHERE kind = 'outcome' AND period >= ?",
		since,
	);
}

export function readBusiestRules(
	reader: Reader,
	since: number,
): Promise<Array<{ name: string; total: number }>> {
	const text = `SELECT name, sum(count) AS total FROM activity_counts WHERE kind = 'rule' AND period >= ? AND name <> 'default'
		GROUP BY name ORDER BY total DESC, name LIMIT 10`;
	return reader.all(text, since);
}

/** How long the latest decisions took. */
export async function readWaits(reader: Reader, since: number): Promise<number[]> {
	const text =
		'SELECT waited_ms FROM activity WHERE waited_ms IS NOT NULL AND at >= ? ORDER BY at DESC LIMIT 10000';
	return (await reader.all<{ waited_ms: number }>(text, since)).map(({ waited_ms }) => waited_ms);
}
