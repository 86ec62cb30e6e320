// For each looked-up record, the last execution that may have changed it.
import type { JsonObject } from '../../../core/json';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { insertRows } from './rows';

/** A record that was looked up, and the execution that had last had its turn on it by then. */
export type Turn = { record: string; after: string | undefined };

export function findLastTurn(
	reader: Reader,
	record: string,
): Promise<{ id: string; status: string } | undefined> {
	const text = `SELECT e.id, e.status FROM turns t JOIN executions e ON e.id = t.execution_id WHERE t.record = ?`;
	return first(reader, text, record);
}

/** Whether another action has started on one of the records since. None can now, until the transaction ends. */
export async function isOvertaken(tx: Transaction, turns: Turn[] = []): Promise<boolean> {
	for (const record of turns.map((turn) => turn.record).sort()) await tx.lock(`turn ${record}`);
	for (const { record, after } of turns)
		if ((await findLastTurn(tx, record))?.id !== after) return true;
	return false;
}

export function takeTurns(tx: Transaction, turns: Turn[], execution_id: string): Promise<void> {
	const rows = [...new Set(turns.map(({ record }) => record))].map((record) => ({
		record,
		execution_id,
	}));
	return insertRows(
		tx,
		'turns',
		rows,
		'ON CONFLICT (record) DO UPDATE SET execution_id = excluded.execution_id',
	);
}

export async function forgetTurns(tx: Transaction, executionId: string): Promise<void> {
	await tx.run('DELETE FROM turns WHERE execution_id = ?', executionId);
}

/** By record, the execution that has had the last turn. */
export async function turnsNow(reader: Reader, turns: Turn[]): Promise<JsonObject> {
	const last: JsonObject = {};
	for (const { record } of turns) last[record] = (await findLastTurn(reader, record))?.id;
	return last;
}
