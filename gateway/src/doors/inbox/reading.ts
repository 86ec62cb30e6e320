import type { FastifyInstance } from 'fastify';
import { textOf, type JsonObject } from '../../../../core/json';
import { expireApprovals } from '../../flows/expire';
import type { Gateway } from '../../flows/gateway';
import {
	countPendingApprovals,
	getApproval,
	pageOfApprovals,
	pageOfPastApprovals,
} from '../../records/approvals/read';
import type { ById } from '../rest/schemas';
import { cardOf, summaryOf } from './card';
import { listOf } from './form';
import { sendPage } from './page';

export const PAGE_SIZE = 20;

type Query = { Querystring: JsonObject };

export function readingRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;

	app.get<Query>('/', async ({ caller, query }, reply) => {
		await expireApprovals(gateway);
		const cursor = textOf(query.cursor);
		const filter = { status: 'pending', limit: String(PAGE_SIZE), cursor };
		const page = await pageOfApprovals(db, caller, filter);
		const total = await countPendingApprovals(db);
		const cards = page.data.map((row) => cardOf(gateway, caller, row, 'list'));
		// The address only names them. What is said about them comes from the records.
		const decided = listOf(query.decided)
			.slice(0, PAGE_SIZE)
			.map(async (id) => summaryOf(db, caller, await getApproval(gateway.db, caller, id)));
		const [waiting, receipts] = await Promise.all([Promise.all(cards), Promise.all(decided)]);
		return sendPage(reply, 'waiting', { waiting, receipts, total, cursor, next: page.next_cursor });
	});

	app.get<Query>('/history', async ({ caller, query }, reply) => {
		await expireApprovals(gateway);
		const cursor = textOf(query.cursor);
		const page = await pageOfPastApprovals(db, cursor, PAGE_SIZE);
		const past = await Promise.all(page.data.map((row) => summaryOf(db, caller, row)));
		return sendPage(reply, 'history', { past, cursor, next: page.next_cursor });
	});

	app.get<ById>('/approvals/:id', async ({ caller, params }, reply) => {
		const approval = await getApproval(gateway.db, caller, params.id);
		return sendPage(reply, 'approval', { card: await cardOf(gateway, caller, approval, 'page') });
	});
}
