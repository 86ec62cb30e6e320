import { now } from '../platform/clock';
import { first, type MayLock, type Reader, type Transaction } from '../platform/database/database';
import { firstIdAt } from '../platform/ids';
import { lackOfRoom, type Charge, type Room, type Usage } from '../policy/limits';
import type { Limit } from '../policy/schema';
import { REMOVED_AT_ONCE } from './pages';
import { insertRows } from './rows';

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

function storeTotals(tx: Transaction, totals: Totals[]): Promise<void> {
	const ending =
		'ON CONFLICT (name) DO UPDATE SET since = excluded.since, count = excluded.count, total = excluded.total';
	return insertRows(tx, 'limit_totals', totals, ending);
}

/** The accounts that one commit has locked, with the charges that it is yet to write. */
const ledgers = new WeakMap<object, Map<string, Totals>>();

function ledgerOf({ remembered }: Transaction): Map<string, Totals> {
	if (!ledgers.has(remembered)) ledgers.set(remembered, new Map());
	return ledgers.get(remembered) as Map<string, Totals>;
}

/** No other action can take the account's room until the transaction ends. */
async function lockedTotals(tx: Transaction, { account, limit }: Charge): Promise<Totals> {
	await tx.lock(`limit ${account}`);
	const totals = ledgerOf(tx).get(account) ?? (await totalsSince(tx, account, now() - limit.per));
	ledgerOf(tx).set(account, totals);
	return totals;
}

async function writeCharges(
	tx: Transaction,
	entries: Array<Entry & { execution_id: string }>,
): Promise<void> {
	const charged = new Set(entries.map(({ name }) => name));
	await storeTotals(
		tx,
		[...ledgerOf(tx).values()].filter(({ name }) => charged.has(name)),
	);
	await insertRows(tx, 'limit_usage', entries);
}

function usageOf({ count, total }: Totals): Usage {
	return { count, total: Number(total) / SCALE };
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
	return usageOf(await totalsSince(reader, account, now() - limit.per));
}

/** Seconds until the oldest entry leaves the period. */
async function secondsToWait(
	reader: Reader,
	{ account, limit }: Charge,
	isUsed: boolean,
): Promise<number | undefined> {
	const since = now() - limit.per;
	const oldest = await first<Entry>(
		reader,
		'SELECT at FROM limit_usage WHERE name = ? AND at > ? ORDER BY at LIMIT 1',
		account,
		since,
	);
	// If no entry is stored yet, any use was charged in this very commit.
	const at = oldest?.at ?? (isUsed ? now() : undefined);
	return at && Math.ceil((at - since) / 1000);
}

/** In a transaction, no other action can take the room until it ends. */
export async function readRoom(reader: MayLock, charges: Charge[]): Promise<Room[]> {
	const room = [];
	for (const charge of charges) {
		const used = reader.lock
			? usageOf(await lockedTotals(reader as Transaction, charge))
			: await readUsage(reader, charge);
		if (lackOfRoom({ ...charge, used }))
			used.retryAfter = await secondsToWait(reader, charge, used.count > 0);
		room.push({ ...charge, used });
	}
	return room;
}

export async function chargeLimits(
	tx: Transaction,
	charges: Charge[],
	execution_id: string,
): Promise<void> {
	for (const charge of charges) {
		const { account: name, amount } = charge;
		ledgerOf(tx).set(name, changed(await lockedTotals(tx, charge), amount, 1));
		tx.beforeCommit(writeCharges, {
			name,
			amount: Math.min(amount, LARGEST),
			execution_id,
			at: now(),
		});
	}
}

/** A review has no execution. Its id is given an execution's prefix, by which retention finds old usage. */
const asExecutionId = (id: string): string => id.replace('apr', 'exe');

export function chargeReview(
	tx: Transaction,
	charges: Charge[],
	approvalId: string,
): Promise<void> {
	return chargeLimits(tx, charges, asExecutionId(approvalId));
}

export function refundReview(tx: Transaction, approvalId: string): Promise<void> {
	return refundLimits(tx, asExecutionId(approvalId));
}

/** Charges executions and reviews at the times when they ran. One that has been charged is passed over. */
export async function chargePast(
	tx: Transaction,
	charges: Array<Charge & { id: string; at: number }>,
): Promise<void> {
	const accounts = new Map(charges.map((charge) => [charge.account, charge]));
	for (const charge of accounts.values()) await lockedTotals(tx, charge);
	const ledger = ledgerOf(tx);
	const text =
		'INSERT INTO limit_usage (execution_id, name, amount, at) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING';
	await Promise.all(
		charges.map(async ({ id, account, amount, at }) => {
			const isNew = await tx.run(text, asExecutionId(id), account, Math.min(amount, LARGEST), at);
			const totals = ledger.get(account) as Totals;
			if (isNew && at > totals.since) ledger.set(account, changed(totals, amount, 1));
		}),
	);
	await storeTotals(
		tx,
		[...ledger.values()].filter(({ name }) => accounts.has(name)),
	);
}

export async function refundLimits(tx: Transaction, executionId: string): Promise<void> {
	const entries = 'FROM limit_usage WHERE execution_id = ?';
	for (const { name, amount, at } of await tx.all<Entry>(`SELECT * ${entries}`, executionId)) {
		await tx.lock(`limit ${name}`);
		if (!(await tx.run(`DELETE ${entries} AND name = ?`, executionId, name))) continue;
		const ledger = ledgerOf(tx);
		const totals =
			ledger.get(name) ??
			(await first<Totals>(tx, 'SELECT * FROM limit_totals WHERE name = ?', name));
		if (!totals) continue;
		const left = at > totals.since ? changed(totals, amount, -1) : totals;
		if (ledger.has(name)) ledger.set(name, left);
		if (left.count === 0) await tx.run('DELETE FROM limit_totals WHERE name = ?', name);
		else await storeTotals(tx, [left]);
	}
}

type Busiest = { used: number; account: string };

/** How much of one measure a limit has used. With `by`, that of its fullest account. */
export async function readBusiest(
	reader: Reader,
	limit: Limit,
	account: string,
	measure: 'count' | 'total',
): Promise<Busiest> {
	if (!limit.by) return { used: (await readUsage(reader, { account, limit }))[measure], account };
	const fullness = measure === 'total' ? 'length(total) DESC, total DESC' : 'count DESC';
	const text = `SELECT * FROM limit_totals WHERE substr(name, 1, length(?)) = ? AND length(name) = length(?) + 32 AND since > ?
		ORDER BY ${fullness}, since DESC LIMIT 200`;
	const prefix = `${account}:`;
	const fullest = await reader.all<Totals>(text, prefix, prefix, prefix, now() - 2 * limit.per);
	let busiest = { used: 0, account };
	for (const stored of fullest) {
		// Use only falls after it was stored, so none of the rest can be fuller.
		if (usageOf(stored)[measure] <= busiest.used) break;
		const used = (await readUsage(reader, { account: stored.name, limit }))[measure];
		if (used > busiest.used) busiest = { used, account: stored.name };
	}
	return busiest;
}

/** The ids that an account's latest use has as an execution, and as a review. */
export async function findLatestUse(
	reader: Reader,
	account: string,
): Promise<[execution: string, review: string] | undefined> {
	const text = 'SELECT execution_id AS id FROM limit_usage WHERE name = ? ORDER BY at DESC LIMIT 1';
	const use = await first<{ id: string }>(reader, text, account);
	return use && [use.id, use.id.replace('exe', 'apr')];
}

/** Gives the ids of the executions that were charged. */
export function findOldUsage(reader: Reader, before: number): Promise<Array<{ id: string }>> {
	const text = `SELECT execution_id AS id FROM limit_usage WHERE execution_id < ? AND at < ? ORDER BY execution_id LIMIT ${REMOVED_AT_ONCE}`;
	return reader.all(text, firstIdAt('exe', before), before);
}
