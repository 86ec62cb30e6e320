import { routeOf, type HermesAction } from '../../../../core/action';
import type { Transaction } from './database';

type Row = { id: string; action: string };

// A few at a time, since each row can hold megabytes.
const NEXT = `SELECT id, action FROM approvals
	WHERE route IS NULL AND id > ? ORDER BY id LIMIT 20`;

/** A migration: gives the requests from before the inbox had a search their route. */
export async function indexOldRequests(tx: Transaction): Promise<void> {
	let rows = await tx.all<Row>(NEXT, '');
	while (rows.length > 0) {
		for (const { id, action } of rows) {
			const route = routeOf(JSON.parse(action) as HermesAction);
			await tx.run('UPDATE approvals SET route = ? WHERE id = ?', route, id);
		}
		rows = await tx.all<Row>(NEXT, rows[rows.length - 1].id);
	}
}
