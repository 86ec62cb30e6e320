import type { Reader, SqlValue } from '../platform/database/database';

export type PageQuery = { status?: string; limit?: string; cursor?: string };
export type Page<Row> = { data: Row[]; next_cursor: string | null };
export type Chunk<Row> = { rows: Row[]; hasMore: boolean };

/** How many records one transaction removes, so that neither actions nor a stop wait for long. */
export const REMOVED_AT_ONCE = 100;

/** A chunk is small, because parsed JSON can take thirty times the room of its text. */
export const CHUNK_BYTES = 2 * 1024 * 1024;

/** `bytes` is SQL for how much is loaded to deal with one row. `key` is `id` unless given. */
export type Table = { name: string; bytes: string; key?: string; columns?: string };
type Selection = { where: string; values: SqlValue[]; order: string; limit: number };

export function pageSizeOf(asked = '50'): number {
	return Math.min(Number(asked), 200);
}

/** Neither database reads a text to tell its length. */
export function bytesOf(...columns: string[]): string {
	return columns.map((column) => `coalesce(octet_length(${column}), 0)`).join(' + ');
}

/** A list for `IN`. It is padded to a power of two, since every different text is prepared and kept. */
export function listOfValues(values: SqlValue[]): [places: string, values: SqlValue[]] {
	const length = 2 ** Math.ceil(Math.log2(values.length || 1));
	const padded = Array.from({ length }, (_, index) => values[index] ?? values[0] ?? null);
	return [`(${padded.map(() => '?').join()})`, padded];
}

/** The first rows that fit in a chunk by number and by size, and at least one. */
export async function readChunk<Row>(
	reader: Reader,
	table: Table,
	selection: Selection,
): Promise<Chunk<Row>> {
	const { name, bytes, key = 'id', columns = '*' } = table;
	const { where, values, order, limit } = selection;
	const sizes = await reader.all<{ row_key: SqlValue; bytes: number }>(
		`SELECT ${key} AS row_key, ${bytes} AS bytes FROM ${name} WHERE ${where} ORDER BY ${order} LIMIT ?`,
		...values,
		limit + 1,
	);
	if (sizes.length === 0) return { rows: [], hasMore: false };
	const keys: SqlValue[] = [];
	let total = 0;
	for (const size of sizes.slice(0, limit)) {
		total += size.bytes;
		if (total > CHUNK_BYTES && keys.length > 0) break;
		keys.push(size.row_key);
	}
	const [places, padded] = listOfValues(keys);
	const rows = await reader.all<Row>(
		`SELECT ${columns} FROM ${name} WHERE ${where} AND ${key} IN ${places}
			ORDER BY ${order}`,
		...values,
		...padded,
	);
	// They may all have changed since they were measured.
	if (rows.length === 0) return readChunk(reader, table, selection);
	return { rows, hasMore: sizes.length > keys.length };
}

/** A page has the newest rows first. Each filter is a condition with its value, and is left out if that is empty. */
export async function readPage<Row extends { id: string }>(
	reader: Reader,
	table: Table,
	filters: Record<string, string | undefined>,
	limit: number,
): Promise<Page<Row>> {
	const given = Object.entries(filters).filter(([, value]) => value);
	const { rows, hasMore } = await readChunk<Row>(reader, table, {
		where: ['1 = 1', ...given.map(([condition]) => condition)].join(' AND '),
		values: given.map(([, value]) => value as string),
		order: 'id DESC',
		limit,
	});
	return { data: rows, next_cursor: hasMore ? rows[rows.length - 1].id : null };
}
