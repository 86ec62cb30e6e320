import type { FastifyInstance } from 'fastify';
import { textOf, type JsonObject } from '../../../core/json';
import { expireApprovals } from '../approvals/expire';
import type { ApprovalRow } from '../approvals/record';
import type { Gateway } from '../gateway';
import type { ById } from '../http/schemas';
import type { Caller } from '../keys/keys';
import { getRecord, listRecords } from '../store/records';
import { cardOf, summaryOf } from './card';
import { listOf } from './form';
import { sendPage } from './page';

export const PAGE_SIZE = 20;

type Query = { Querystring: JsonObject };

export function getApproval({ db }: Gateway, caller: Caller, id: string): Promise<ApprovalRow> {
	return getRecord<ApprovalRow>(db, 'approvals', caller, id);
}

export function readingRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.get<Query>('/', async ({ caller, query }, reply) => {
		await expireApprovals(gateway);
		const cursor = textOf(query.cursor);
		const filter = { status: 'pending', limit: String(PAGE_SIZE), cursor };
		const page = await listRecords<ApprovalRow>(db, 'approvals', caller, filter);
		const [{ total }] = await db.all<{ total: number }>(
			"SELECT count(*) AS total FROM approvals WHERE status = 'pending'",
		);
		const cards = page.data.map((row) => cardOf(gateway, caller, row, 'list'));
		// The address only names them. What is said about them comes from the records.
		const decided = listOf(query.decided)
			.slice(0, PAGE_SIZE)
			.map(async (id) => summaryOf(db, caller, await getApproval(gateway, caller, id)));
		const [waiting, receipts] = await Promise.all([Promise.all(cards), Promise.all(decided)]);
		return sendPage(reply, 'waiting', { waiting, receipts, total, cursor, next: page.next_cursor });
	});

	app.get<Query>('/history', async ({ caller, query }, reply) => {
		await expireApprovals(gateway);
		const cursor = textOf(query.cursor);
		const rows = await db.all<ApprovalRow>(
			`SELECT * FROM approvals WHERE status <> 'pending' ${cursor && 'AND id < ?'}
			ORDER BY id DESC LIMIT ${PAGE_SIZE + 1}`,
			...listOf(cursor),
		);
		const past = await Promise.all(
			rows.slice(0, PAGE_SIZE).map((row) => summaryOf(db, caller, row)),
		);
		const next = rows.length > PAGE_SIZE && rows[PAGE_SIZE - 1].id;
		return sendPage(reply, 'history', { past, cursor, next });
	});

	app.get<ById>('/approvals/:id', async ({ caller, params }, reply) => {
		const approval = await getApproval(gateway, caller, params.id);
		return sendPage(reply, 'approval', { card: await cardOf(gateway, caller, approval, 'page') });
	});
}
