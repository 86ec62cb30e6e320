import { HermesError } from '../../../core/error';
import type { Json } from '../../../core/json';
import { now } from '../platform/clock';
import {
	first,
	won,
	type Reader,
	type Sql,
	type SqlValue,
	type Transaction,
} from '../platform/database/database';
import { environmentOfOwner, type Caller } from '../policy/caller';
import { listOfValues, pageSizeOf, readPage, type Page, type PageQuery, type Table } from './pages';

export type Owned = { id: string; requester: string; created_at: number };

/** An agent sees its own records. An approver sees all, but with a key that names an environment only those in it. */
function maySee({ name, role, environment }: Caller, { requester }: Owned): boolean {
	if (role !== 'approver') return requester === name;
	return !environment || environment === environmentOfOwner(requester);
}

/** A record that the caller may not see cannot be told from a missing one. */
export async function getRecord<Row extends Owned>(
	reader: Reader,
	table: string,
	caller: Caller,
	id: string,
	columns = '*',
): Promise<Row> {
	const row = await first<Row>(reader, `SELECT ${columns} FROM ${table} WHERE id = ?`, id);
	if (row && maySee(caller, row)) return row;
	throw new HermesError('NOT_FOUND', `There is no "${id}" among your ${table}.`);
}

/** The caller's records, newest first. */
export function listRecords<Row extends Owned>(
	reader: Reader,
	table: Table,
	caller: Caller,
	query: PageQuery,
): Promise<Page<Row>> {
	const filters = {
		'requester = ?': caller.role === 'approver' ? undefined : caller.name,
		"coalesce(environment, 'production') = ?":
			caller.role === 'approver' ? (caller.environment ?? undefined) : undefined,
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

type Columns = Record<string, SqlValue>;

/** Each statement takes a power of two of the rows, since every different text is prepared and kept. */
function insertsOf(table: string, rows: Columns[], ending: string): Array<[string, ...SqlValue[]]> {
	const columns = Object.keys(rows[0] ?? {});
	const places = `(${columns.map(() => '?').join()})`;
	const inserts: Array<[string, ...SqlValue[]]> = [];
	for (let start = 0; start < rows.length; ) {
		const part = rows.slice(
			start,
			(start += 2 ** Math.min(7, Math.floor(Math.log2(rows.length - start)))),
		);
		const insert: [string, ...SqlValue[]] = [
			`INSERT INTO ${table} (${columns.join()}) VALUES ${part.map(() => places).join()} ${ending}`,
		];
		for (const row of part) for (const column of columns) insert.push(row[column]);
		inserts.push(insert);
	}
	return inserts;
}

/** Rows with the same columns. `ending` is for an ON CONFLICT clause. */
export async function insertRows(
	tx: Sql,
	table: string,
	rows: Columns[],
	ending = '',
): Promise<void> {
	await Promise.all(insertsOf(table, rows, ending).map((insert) => tx.run(...insert)));
}

/** For each row, itself if it is the first with an id that the statement gave back. */
function winnersOf<Row extends { id: string }>(
	rows: Row[],
	written: Array<{ id: string }>,
): Array<Row | undefined> {
	const ids = new Set(written.map(({ id }) => id));
	return rows.map((row) => (ids.delete(row.id) ? row : undefined));
}

/** `insertRow`, in one statement with the transactions that share the commit. The row's id must be new. */
export function insertRowTogether<Row extends Columns & { id: string }>(
	tx: Transaction,
	table: string,
	row: Row,
): Promise<Row | undefined> {
	return tx.together(`insert ${table}`, row, async (sql, rows) => {
		if (rows.length === 1) return [await insertRow(sql, table, row)];
		const inserts = insertsOf(table, rows, 'ON CONFLICT DO NOTHING RETURNING id');
		return winnersOf(
			rows,
			(await Promise.all(inserts.map((insert) => sql.all<{ id: string }>(...insert)))).flat(),
		);
	});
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

/**
 * `changeRow`, in one statement with the transactions that share the commit. Of two changes to one
 * row only the first wins, so the change must leave the row no longer as `expected`.
 */
export async function changeRowTogether<Row extends { id: string }>(
	tx: Transaction,
	table: string,
	row: Row,
	expected: NoInfer<Partial<Row>>,
	changes: NoInfer<Partial<Row>>,
): Promise<Row | undefined> {
	const columns = Object.keys(changes);
	const name = `change ${table} ${columns.join()} ${JSON.stringify(expected)}`;
	const changed = await tx.together<{ id: string }, unknown>(
		name,
		{ id: row.id, ...changes },
		async (sql, all) => {
			if (all.length === 1) return [await changeRow(sql, table, row, expected, changes)];
			// Only PostgreSQL runs transactions side by side.
			const firsts = [...new Map(all.toReversed().map((one) => [one.id, one])).values()];
			const [places, ids] = listOfValues(firsts.map(({ id }) => id));
			const guards = Object.keys(expected).map(
				(column) => ` AND stored.${column} IS NOT DISTINCT FROM ?`,
			);
			const text = `UPDATE ${table} stored SET ${columns.map((column) => `${column} = given.${column}`).join()}
			FROM json_populate_recordset(NULL::${table}, ?) given
			WHERE stored.id IN ${places} AND stored.id = given.id${guards.join('')} RETURNING stored.id`;
			return winnersOf(
				all,
				await sql.all(
					text,
					JSON.stringify(firsts),
					...ids,
					...(Object.values(expected) as SqlValue[]),
				),
			);
		},
	);
	return changed ? { ...row, ...changes } : undefined;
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
export type CreatedBy = { executionId: string; requester: string };

/** The id comes from the execution's, so a second try finds the record of the first. */
export async function storeOnce<Row extends Owned>(
	tx: Sql,
	[table, prefix]: [string, string],
	{ executionId, requester }: CreatedBy,
	columns: Omit<Row, keyof Owned> & Record<string, SqlValue>,
): Promise<Row> {
	const id = executionId.replace('exe', prefix);
	await insertRow(tx, table, { id, requester, created_at: now(), ...columns });
	return won(await findOwn<Row>(tx, table, requester, id));
}
