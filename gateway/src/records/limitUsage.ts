import { HermesError } from '../../../core/error';
import { now } from '../platform/clock';
import { first, type MayLock, type Reader, type Transaction } from '../platform/database/database';
import { firstIdAt } from '../platform/ids';
import { lackOfRoom, type Charge, type Usage } from '../policy/limits';
import type { Limit } from '../policy/schema';
import { REMOVAL_BATCH } from './pages';
import { insertRow, insertRows } from './rows';

/**
 * What an account's entries after `since` add up to. `total` is in billionths, as text, so that no
 * rounding gathers over millions of additions and subtractions.
 */
type Totals = { name: string; since: number; count: number; total: string };
type Entry = { name: string; amount: number; at: number };

const SCALE = 1e9;
/** Above any limit, and still a number when it is scaled. */
const LARGEST = 1e200;
const scaled = (amount: number): bigint => BigInt(Math.round(Math.min(amount, LARGEST) * SCALE));

/** Reads only the entries between the two times, so each is read once on its way out of the period. */
async function totalsSince(reader: Reader, name: string, since: number): Promise<Totals> {
	const stored = await first<Totals>(reader, 'SELECT * FROM limit_totals WHERE name = ?', name);
	const { since: before = Number.MAX_SAFE_INTEGER, count = 0, total = '0' } = stored ?? {};
	const text =
		'SELECT amount, count(*) AS times FROM limit_usage WHERE name = ? AND at > ? AND at <= ? GROUP BY amount';
	const between = await reader.all<{ amount: number; times: number }>(
		text,
		name,
		Math.min(before, since),
		Math.max(before, since),
	);
	// The period can also have grown, by a new config or a clock that was set back.
	const sign = since > before ? -1 : 1;
	return {
		name,
		since,
		count: between.reduce((sum, { times }) => sum + sign * times, count),
		total: String(
			between.reduce(
				(sum, { amount, times }) => sum + BigInt(sign * times) * scaled(amount),
				BigInt(total),
			),
		),
	};
}

function storeTotals(tx: Transaction, totals: Totals): Promise<void> {
	const ending =
		'ON CONFLICT (name) DO UPDATE SET since = excluded.since, count = excluded.count, total = excluded.total';
	return insertRows(tx, 'limit_totals', [totals], ending);
}

function changed(totals: Totals, amount: number, step: 1 | -1): Totals {
	return {
		...totals,
		count: totals.count + step,
		total: String(BigInt(totals.total) + BigInt(step) * scaled(amount)),
	};
}

export async function readUsage(
	reader: Reader,
	{ account, limit }: Pick<Charge, 'account' | 'limit'>,
): Promise<Usage> {
	const { count, total } = await totalsSince(reader, account, now() - limit.per);
	return { count, total: Number(total) / SCALE };
}

/** Seconds until the oldest entry leaves the period. */
async function secondsToWait(
	reader: Reader,
	{ account, limit }: Charge,
): Promise<number | undefined> {
	const since = now() - limit.per;
	const oldest = await first<Entry>(
		reader,
		'SELECT at FROM limit_usage WHERE name = ? AND at > ? ORDER BY at LIMIT 1',
		account,
		since,
	);
	return oldest && Math.ceil((oldest.at - since) / 1000);
}

/** Gives the charges that do not fit. In a transaction, no other action can take the room until it ends. */
export async function findExceeded(
	reader: MayLock,
	charges: Charge[],
): Promise<Array<{ limit: Limit; error: HermesError }>> {
	const exceeded = [];
	for (const charge of charges) {
		await reader.lock?.(`limit ${charge.account}`);
		const error = lackOfRoom(charge, await readUsage(reader, charge));
		if (!error) continue;
		error.details.retry_after = await secondsToWait(reader, charge);
		exceeded.push({ limit: charge.limit, error });
	}
	return exceeded;
}

/** `findExceeded` has locked the accounts. */
export async function chargeLimits(
	tx: Transaction,
	charges: Charge[],
	execution_id: string,
): Promise<void> {
	for (const { account, amount, limit } of charges) {
		const at = now();
		await storeTotals(tx, changed(await totalsSince(tx, account, at - limit.per), amount, 1));
		await insertRow(tx, 'limit_usage', {
			name: account,
			amount: Math.min(amount, LARGEST),
			execution_id,
			at,
		});
	}
}

/** Under an execution's kind of id, by which old usage is found. */
export function chargeReview(
	tx: Transaction,
	charges: Charge[],
	approvalId: string,
): Promise<void> {
	return chargeLimits(tx, charges, approvalId.replace('apr', 'exe'));
}

export async function refundLimits(tx: Transaction, executionId: string): Promise<void> {
	for (const { name, amount, at } of await tx.all<Entry>(
		'SELECT * FROM limit_usage WHERE execution_id = ?',
		executionId,
	)) {
		await tx.lock(`limit ${name}`);
		if (
			!(await tx.run(
				'DELETE FROM limit_usage WHERE execution_id = ? AND name = ?',
				executionId,
				name,
			))
		)
			continue;
		const totals = await first<Totals>(tx, 'SELECT * FROM limit_totals WHERE name = ?', name);
		if (!totals || at <= totals.since) continue;
		if (totals.count === 1) await tx.run('DELETE FROM limit_totals WHERE name = ?', name);
		else await storeTotals(tx, changed(totals, amount, -1));
	}
}

/** For a limit that is kept by a value, the fullest of the accounts that were fullest when they were last used. */
export async function readBusiest(reader: Reader, limit: Limit, account: string): Promise<Usage> {
	if (!limit.by) return readUsage(reader, { account, limit });
	const fullness = limit.sum ? 'length(total) DESC, total DESC' : 'count DESC';
	const text = `SELECT name FROM limit_totals WHERE substr(name, 1, length(?)) = ? AND length(name) = length(?) + 32 AND since > ?
		ORDER BY ${fullness}, since DESC LIMIT 20`;
	const prefix = `${account}:`;
	const accounts = await reader.all<Totals>(text, prefix, prefix, prefix, now() - 2 * limit.per);
	const usage = await Promise.all(
		accounts.map(({ name }) => readUsage(reader, { account: name, limit })),
	);
	return (
		usage.sort((one, other) =>
			limit.sum ? other.total - one.total : other.count - one.count,
		)[0] ?? { count: 0, total: 0 }
	);
}

/** Gives the ids of the executions that were charged. */
export function findOldUsage(reader: Reader, before: number): Promise<Array<{ id: string }>> {
	const text = `SELECT execution_id AS id FROM limit_usage WHERE execution_id < ? AND at < ? ORDER BY execution_id LIMIT ${REMOVAL_BATCH}`;
	return reader.all(text, firstIdAt('exe', before), before);
}
