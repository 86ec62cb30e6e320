import { routeOf, type HermesAction } from '../../../../core/action';
import type { JsonObject } from '../../../../core/json';
import { searchTextOf } from '../searchText';
import type { Transaction } from './database';

type Row = {
	id: string;
	status: string;
	action: string;
	edited_data: string | null;
	title: string | null;
};

// A few at a time, since each row can hold megabytes.
const NEXT = `SELECT id, status, action, edited_data, title FROM approvals
	WHERE route IS NULL AND id > ? ORDER BY id LIMIT 20`;

/** A migration: gives the requests from before the inbox had a search their route and search text. */
export async function indexOldRequests(tx: Transaction): Promise<void> {
	let rows = await tx.all<Row>(NEXT, '');
	while (rows.length > 0) {
		for (const { id, status, edited_data, title, ...row } of rows) {
			const action = JSON.parse(row.action) as HermesAction;
			if (edited_data) action.data = JSON.parse(edited_data) as JsonObject;
			await tx.run(
				'UPDATE approvals SET route = ?, search_text = ? WHERE id = ?',
				routeOf(action),
				status === 'pending' ? searchTextOf(action, title) : null,
				id,
			);
		}
		rows = await tx.all<Row>(NEXT, rows[rows.length - 1].id);
	}
}
