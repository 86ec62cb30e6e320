import { HermesError } from '../../../core/error';
import type { Caller } from '../keys/keys';
import { first, type Reader, type SqlValue } from './database';

export type PageQuery = { status?: string; limit?: string; cursor?: string };
export type Page<Row> = { data: Row[]; next_cursor: string | null };
type Owned = { id: string; requester: string };

const DEFAULT_PAGE = 50;
const LARGEST_PAGE = 200;

/** An agent sees only its own records, and cannot tell another's from a missing one. */
export async function getRecord<Row extends Owned>(
	reader: Reader,
	table: string,
	caller: Caller,
	id: string,
): Promise<Row> {
	const row = await first<Row>(reader, `SELECT * FROM ${table} WHERE id = ?`, id);
	if (row && (caller.role === 'approver' || row.requester === caller.name)) return row;
	throw new HermesError('NOT_FOUND', `There is no "${id}" among your ${table}.`);
}

/** Newest first. */
export async function listRecords<Row extends Owned>(
	reader: Reader,
	table: string,
	caller: Caller,
	query: PageQuery,
): Promise<Page<Row>> {
	const limit = Math.min(Number(query.limit ?? DEFAULT_PAGE), LARGEST_PAGE);
	const filters = Object.entries({
		'requester = ?': caller.role === 'approver' ? undefined : caller.name,
		'status = ?': query.status,
		'id < ?': query.cursor,
	}).filter(([, value]) => value);
	const where = ['1 = 1', ...filters.map(([condition]) => condition)].join(' AND ');
	const rows = await reader.all<Row>(
		`SELECT * FROM ${table} WHERE ${where} ORDER BY id DESC LIMIT ?`,
		...filters.map(([, value]) => value as SqlValue),
		limit + 1,
	);
	return {
		data: rows.slice(0, limit),
		next_cursor: rows.length > limit ? rows[limit - 1].id : null,
	};
}
