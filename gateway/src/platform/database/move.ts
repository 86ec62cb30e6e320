import { messageOf } from '../../../../core/error';
import { first, type Database, type Reader, type Sql, type SqlValue } from './database';

type Row = Record<string, SqlValue>;

/** Few rows are copied at once, since each can hold a megabyte. */
const ROWS_AT_ONCE = 100;

/** The mark in the header of a SQLite file. */
const MOVED = 1;

async function countRows(reader: Reader, table: string): Promise<number> {
	return (await first<{ n: number }>(reader, `SELECT count(*) AS n FROM ${table}`))?.n ?? 0;
}

/**
 * The tables to copy, in the order they were made. The target has its own `migrations`, and will
 * make its own Activity from the audit log.
 */
async function tablesOf(sqlite: Reader): Promise<string[]> {
	const text = `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name <> 'migrations' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'activity*' ORDER BY rowid`;
	return (await sqlite.all<{ name: string }>(text)).map(({ name }) => name);
}

async function copyTable(sqlite: Reader, target: Sql, table: string): Promise<void> {
	const described = await sqlite.all<Row>('SELECT name, pk FROM pragma_table_info(?)', table);
	const columns = described.map(({ name }) => String(name));
	const places = `(${columns.map(() => '?').join()})`;
	const hasNoRowid = await first(sqlite, 'SELECT 1 FROM pragma_table_list(?) WHERE wr', table);
	const primary = described
		.filter(({ pk }) => pk)
		.sort((one, other) => Number(one.pk) - Number(other.pk));
	const key = hasNoRowid ? primary.map(({ name }) => String(name)) : ['_place'];
	const read = `SELECT ${hasNoRowid ? '' : 'rowid AS _place, '}* FROM ${table}
		WHERE (${key.join()}) > (${key.map(() => '?').join()}) ORDER BY ${key.join()} LIMIT ${ROWS_AT_ONCE}`;
	let rows = await sqlite.all<Row>(read, ...key.map(() => (hasNoRowid ? '' : 0)));
	while (rows.length > 0) {
		await target.run(
			`INSERT INTO ${table} (${columns.join()}) VALUES ${rows.map(() => places).join()}`,
			...rows.flatMap((row) => columns.map((column) => row[column])),
		);
		rows = await sqlite.all<Row>(read, ...key.map((column) => rows[rows.length - 1][column]));
	}
}

async function copyAll(sqlite: Reader, target: Sql): Promise<Record<string, number>> {
	const tables = await tablesOf(sqlite);
	for (const table of tables) {
		if (await first(target, `SELECT 1 FROM ${table} LIMIT 1`))
			throw new Error(`The target already has data (in ${table}). Use an empty database.`);
	}
	const counts: Record<string, number> = {};
	for (const table of tables) {
		await copyTable(sqlite, target, table).catch((error: unknown) => {
			throw new Error(
				`Nothing was moved, because ${table} could not be copied: ${messageOf(error)}`,
			);
		});
		counts[table] = await countRows(sqlite, table);
		const arrived = await countRows(target, table);
		if (arrived !== counts[table])
			throw new Error(`${table} has ${counts[table]} rows, but ${arrived} arrived.`);
	}
	return counts;
}

/** Copies every table or none, while nothing can write to either side. Gives the row counts. */
export function moveDatabase(sqlite: Database, target: Database): Promise<Record<string, number>> {
	return sqlite.transaction(async (from) => {
		// First, so that a file that cannot be marked is not moved. A failed move undoes it.
		await from.run(`PRAGMA user_version = ${MOVED}`);
		return target.transaction((to) => copyAll(from, to));
	});
}

/** A file that has been moved does not know what has run since, and would run it again. */
export async function checkNotMoved(sqlite: Reader): Promise<void> {
	if ((await first<Row>(sqlite, 'PRAGMA user_version'))?.user_version !== MOVED) return;
	throw new Error(
		'This SQLite file has been moved to PostgreSQL. Set HERMES_DATABASE_URL to the address that "migrate" was given.',
	);
}
