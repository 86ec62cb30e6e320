import { HermesError } from '../../../core/error';
import type { Json } from '../../../core/json';
import { now } from '../platform/clock';
import { first, won, type Reader, type Sql, type SqlValue } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { pageSizeOf, readPage, type Page, type PageQuery, type Table } from './pages';

export type Owned = { id: string; requester: string; created_at: number };

/** An agent sees only its own records, and cannot tell another's from a missing one. */
export async function getRecord<Row extends Owned>(
	reader: Reader,
	table: string,
	caller: Caller,
	id: string,
	columns = '*',
): Promise<Row> {
	const row = await first<Row>(reader, `SELECT ${columns} FROM ${table} WHERE id = ?`, id);
	if (row && (caller.role === 'approver' || row.requester === caller.name)) return row;
	throw new HermesError('NOT_FOUND', `There is no "${id}" among your ${table}.`);
}

/** Newest first. */
export function listRecords<Row extends Owned>(
	reader: Reader,
	table: Table,
	caller: Caller,
	query: PageQuery,
): Promise<Page<Row>> {
	const filters = {
		'requester = ?': caller.role === 'approver' ? undefined : caller.name,
		'status = ?': query.status,
		'id < ?': query.cursor,
	};
	return readPage<Row>(reader, table, filters, pageSizeOf(query.limit));
}

/** Gives nothing if one of the table's unique keys is taken. */
export async function insertRow<Row extends Record<string, SqlValue>>(
	tx: Sql,
	table: string,
	row: Row,
): Promise<Row | undefined> {
	const columns = Object.keys(row);
	const text = `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => '?').join()})
		ON CONFLICT DO NOTHING`;
	return (await tx.run(text, ...Object.values(row))) > 0 ? row : undefined;
}

/** Rows with the same columns, in a few statements of a few lengths. `ending` is for an ON CONFLICT clause. */
export async function insertRows(
	tx: Sql,
	table: string,
	rows: Array<Record<string, SqlValue>>,
	ending = '',
): Promise<void> {
	const columns = Object.keys(rows[0] ?? {});
	const places = `(${columns.map(() => '?').join()})`;
	const writes: Array<Promise<number>> = [];
	for (let start = 0; start < rows.length; ) {
		const part = rows.slice(
			start,
			(start += 2 ** Math.min(7, Math.floor(Math.log2(rows.length - start)))),
		);
		const text = `INSERT INTO ${table} (${columns.join()}) VALUES ${part.map(() => places).join()} ${ending}`;
		const values: SqlValue[] = [];
		for (const row of part) for (const column of columns) values.push(row[column]);
		writes.push(tx.run(text, ...values));
	}
	await Promise.all(writes);
}

/** A transition's write. Gives the row as it now is, or nothing if it was not as `expected`. */
export async function changeRow<Row extends { id: string }>(
	tx: Sql,
	table: string,
	row: Row,
	expected: NoInfer<Partial<Row>>,
	changes: NoInfer<Partial<Row>>,
): Promise<Row | undefined> {
	const assignments = Object.keys(changes).map((column) => `${column} = ?`);
	const guards = Object.keys(expected).map((column) => ` AND ${column} IS NOT DISTINCT FROM ?`);
	const text = `UPDATE ${table} SET ${assignments.join()} WHERE id = ?${guards.join('')}`;
	const values = [...Object.values(changes), row.id, ...Object.values(expected)] as SqlValue[];
	return (await tx.run(text, ...values)) > 0 ? { ...row, ...changes } : undefined;
}

/** The requester's own record with an id that an agent wrote. */
export function findOwn<Row extends Owned>(
	reader: Reader,
	table: string,
	requester: string,
	id: Json | undefined,
): Promise<Row | undefined> {
	const text = `SELECT * FROM ${table} WHERE id = ? AND requester = ?`;
	return first<Row>(reader, text, String(id).trim(), requester);
}

/** The execution that makes a task, reminder or report. */
export type Maker = { executionId: string; requester: string };

/** The id comes from the execution's, so a second try finds the record of the first. */
export async function storeOnce<Row extends Owned>(
	tx: Sql,
	[table, prefix]: [string, string],
	{ executionId, requester }: Maker,
	columns: Omit<Row, keyof Owned> & Record<string, SqlValue>,
): Promise<Row> {
	const id = executionId.replace('exe', prefix);
	await insertRow(tx, table, { id, requester, created_at: now(), ...columns });
	return won(await findOwn<Row>(tx, table, requester, id));
}
