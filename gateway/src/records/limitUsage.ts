import { now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';
import { firstIdAt } from '../platform/ids';
import { checkRoom, type Charge, type Usage } from '../policy/limits';
import { REMOVAL_BATCH } from './pages';
import { insertRow } from './rows';

const USAGE =
	'SELECT count(*) AS count, sum(amount) AS total, min(at) AS oldest FROM limit_usage WHERE name = ? AND at > ?';

/** Throws if one of the charges does not fit. */
export async function checkLimits(reader: Reader, charges: Charge[]): Promise<void> {
	for (const charge of charges) {
		const since = now() - charge.limit.per;
		const [used] = await reader.all<Usage>(USAGE, charge.limit.name, since);
		checkRoom(charge, used, since);
	}
}

/** As `checkLimits`, and no other action can take the room until this transaction ends. */
export async function holdRoom(tx: Transaction, charges: Charge[]): Promise<void> {
	for (const { limit } of charges) await tx.lock(`limit ${limit.name}`);
	await checkLimits(tx, charges);
}

export async function chargeLimits(
	tx: Transaction,
	charges: Charge[],
	execution_id: string,
): Promise<void> {
	for (const { limit, amount } of charges)
		await insertRow(tx, 'limit_usage', { name: limit.name, amount, execution_id, at: now() });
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
