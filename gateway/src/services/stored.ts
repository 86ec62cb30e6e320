import type { Json } from '../../../core/json';
import { first, insert, type Sql, type SqlValue } from '../store/database';
import type { Attempt, Prepared } from './service';

export type StoredRow = { id: string; requester: string; created_at: number };

/** For a step that has no second effect, so that running it again settles an unknown. */
export function repeatable(step: Prepared['perform']): Pick<Prepared, 'perform' | 'settle'> {
	return { perform: step, settle: step };
}

export async function findOwn<Row extends StoredRow>(
	tx: Sql,
	table: string,
	requester: string,
	id: Json | undefined,
): Promise<Row | undefined> {
	const wanted = String(id).trim();
	// PostgreSQL throws on a NUL, and that would count as unknown.
	if (wanted.includes('\0')) return undefined;
	return first<Row>(tx, `SELECT * FROM ${table} WHERE id = ? AND requester = ?`, wanted, requester);
}

/** The id comes from the execution's, so a second try finds the record of the first. */
export function storeOnce<Columns extends Record<string, SqlValue>>(
	{ gateway, executionId, requester }: Attempt,
	table: string,
	prefix: string,
	columns: Columns,
): Promise<StoredRow & Columns> {
	const id = executionId.replace('exe', prefix);
	return gateway.db.transaction(async (tx) => {
		const stored = await findOwn<StoredRow & Columns>(tx, table, requester, id);
		if (stored) return stored;
		const row = { id, requester, created_at: Date.now(), ...columns };
		await insert(tx, table, row);
		return row;
	});
}
