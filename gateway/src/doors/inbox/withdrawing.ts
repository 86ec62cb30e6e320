import type { FastifyInstance } from 'fastify';
import { textOf } from '../../../../core/json';
import { expireApprovals } from '../../flows/approvals/expire';
import { takeBackVote, withdraw } from '../../flows/approvals/withdraw';
import type { Gateway } from '../../flows/gateway';
import { pageOfUnused } from '../../records/approvals/lists';
import { getApproval } from '../../records/approvals/read';
import type { ById } from '../rest/schemas';
import { cardOf, summariesOf } from './card';
import { selectedIn, sendReceipts } from './deciding';
import { backIn, commentIn, listOf, refusalOf, type Form, type Query } from './form';
import { PAGE_SIZE, redirectTo, sendPage } from './page';

export function withdrawingPages(app: FastifyInstance, gateway: Gateway): void {
	app.get<Query>('/approved', async ({ caller, query }, reply) => {
		await expireApprovals(gateway);
		const cursor = textOf(query.cursor);
		const page = await pageOfUnused(gateway.db, cursor, PAGE_SIZE);
		const rows = await summariesOf(gateway, caller, page.data);
		return sendPage(reply, 'approved', { rows, cursor, next: page.next_cursor });
	});

	app.post<Form>('/take-back', async ({ caller, body = {} }, reply) => {
		const ids = listOf(body.id);
		await selectedIn(gateway, ids);
		const refusals = await Promise.all(
			ids.map((id) => refusalOf(() => takeBackVote(gateway, caller, id))),
		);
		const back = backIn(body) ?? '?';
		return refusals.some(Boolean)
			? sendReceipts(gateway, reply, ids, refusals, back, 'Too late to take back')
			: redirectTo(reply, back);
	});

	// The request's own page reloads while it is under way, which would lose a reason being typed.
	app.get<ById>('/approvals/:id/withdraw', async ({ caller, params }, reply) => {
		const card = await cardOf(
			gateway,
			caller,
			await getApproval(gateway.db, caller, params.id),
			'page',
		);
		return sendPage(reply, 'approval', { card, isWithdrawing: true });
	});

	app.post<ById & Form>('/approvals/:id/withdraw', async ({ caller, params, body = {} }, reply) => {
		const message = await refusalOf(() => withdraw(gateway, caller, params.id, commentIn(body)));
		const { id, status } = await getApproval(gateway.db, caller, params.id);
		// A second tap finds it as the first has left it.
		if (status === 'rejected') return redirectTo(reply, `/approvals/${id}`);
		return sendPage(reply.code(409), 'problem', { message });
	});
}
