import type { HermesError } from '../../../core/error';
import { now } from '../platform/clock';
import type { MayLock, Reader, Transaction } from '../platform/database/database';
import { firstIdAt } from '../platform/ids';
import { lackOfRoom, type Charge, type Usage } from '../policy/limits';
import type { Limit } from '../policy/schema';
import { REMOVAL_BATCH } from './pages';
import { insertRow } from './rows';

const USAGE =
	'SELECT count(*) AS count, sum(amount) AS total, min(at) AS oldest FROM limit_usage WHERE name = ? AND at > ?';

export async function readUsage(reader: Reader, { account, limit }: Charge): Promise<Usage> {
	return (await reader.all<Usage>(USAGE, account, now() - limit.per))[0];
}

/**
 * Gives the charges that do not fit. In a transaction, no other action can take the room until it
 * ends.
 */
export async function findExceeded(
	reader: MayLock,
	charges: Charge[],
): Promise<Array<{ limit: Limit; error: HermesError }>> {
	const exceeded = [];
	for (const charge of charges) {
		await reader.lock?.(`limit ${charge.account}`);
		const error = lackOfRoom(charge, await readUsage(reader, charge), now() - charge.limit.per);
		if (error) exceeded.push({ limit: charge.limit, error });
	}
	return exceeded;
}

export async function chargeLimits(
	tx: Transaction,
	charges: Charge[],
	execution_id: string,
): Promise<void> {
	for (const { account, amount } of charges)
		await insertRow(tx, 'limit_usage', { name: account, amount, execution_id, at: now() });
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
	await tx.run('DELETE FROM limit_usage WHERE execution_id = ?', executionId);
}

/** Gives the ids of the executions that were charged. */
export function findOldUsage(reader: Reader, before: number): Promise<Array<{ id: string }>> {
	const text = `SELECT execution_id AS id FROM limit_usage WHERE execution_id < ? AND at < ?
		ORDER BY execution_id LIMIT ${REMOVAL_BATCH}`;
	return reader.all(text, firstIdAt('exe', before), before);
}
