import type { FastifyInstance, FastifyReply } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { MAX_ACTIONS } from '../../../../core/limits';
import { castVote } from '../../flows/approvals/vote';
import type { Gateway } from '../../flows/gateway';
import { findApprovals } from '../../records/approvals/lists';
import type { ApprovalRow } from '../../records/approvals/row';
import { reopenedBy } from '../words/progress';
import { summariesOf } from './card';
import { backIn, commentIn, idsIn, listOf, refusalOf, type Form } from './form';
import { PAGE_SIZE, redirectTo, sendPage } from './page';
import { tableOf } from './table';

/** A wrong id stops the form before anything in it is decided. */
export async function selectedIn({ db }: Gateway, ids: string[]): Promise<ApprovalRow[]> {
	if (ids.length === 0 || ids.length > MAX_ACTIONS)
		throw new HermesError('BAD_REQUEST', `Select 1 to ${MAX_ACTIONS} requests first.`);
	const requests = await findApprovals(db, ids);
	if (requests.length < ids.length) throw new HermesError('NOT_FOUND', 'There is no such request.');
	return requests;
}

/** Rows in a list show too little to be approved, so they are first shown whole. */
export async function sendSelection(
	gateway: Gateway,
	reply: FastifyReply,
	ids: string[],
	form: JsonObject,
): Promise<FastifyReply> {
	const table = await tableOf(
		gateway,
		reply.request.caller,
		await selectedIn(gateway, ids.toSorted()),
		false,
	);
	const back = backIn(form) ?? '?';
	return sendPage(reply, 'selection', {
		table,
		count: ids.length,
		back,
		// The list's search and page, for going back to it with the ticks.
		place: back.startsWith('?') ? [...new URLSearchParams(back.split('#')[0])] : [],
		comment: commentIn(form),
	});
}

function withReceipts(back: string, ids: string[]): string {
	const [path, anchor] = back.split('#');
	if (!path.startsWith('?'))
		return ids.length === 1 && !anchor && path.startsWith('/batches') ? `${path}#${ids[0]}` : back;
	const query = [path.slice(1), ...ids.map((id) => `decided=${id}`)].filter(Boolean).join('&');
	return `?${query}${anchor ? `#${anchor}` : ''}`;
}

export async function sendReceipts(
	gateway: Gateway,
	reply: FastifyReply,
	ids: string[],
	refusals: Array<string | undefined>,
	back: string,
	heading?: string,
): Promise<FastifyReply> {
	const requests = await findApprovals(gateway.db, ids);
	const summaries = await summariesOf(gateway, reply.request.caller, requests);
	const receipts = summaries.map((summary, index) => ({ ...summary, refused: refusals[index] }));
	return sendPage(reply.code(refusals.some(Boolean) ? 409 : 200), 'receipts', {
		receipts: receipts.sort((one, other) => Number(!one.refused) - Number(!other.refused)),
		back,
		heading,
	});
}

export function decidingPages(app: FastifyInstance, gateway: Gateway): void {
	app.post<Form>('/decisions', async ({ caller, body = {} }, reply) => {
		const { decision } = body;
		const ids = idsIn(body);
		if (decision !== 'approve' && decision !== 'reject')
			throw new HermesError('BAD_REQUEST', 'Choose Approve or Reject.');
		if (decision === 'approve' && body.unread) return sendSelection(gateway, reply, ids, body);
		const comment = commentIn(body);
		await selectedIn(gateway, ids);
		// A plan is decided by one of its steps, and the form names the others that it showed.
		const shown = Object.fromEntries(
			[...ids, ...listOf(body.step)].map((id) => [id, textOf(body[`seen-${id}`])]),
		);
		const vote = { decision, comment, shown, mayBeSecondTap: true } as const;
		const refusals = await Promise.all(
			ids.map(async (id) => {
				let reopened: string | undefined;
				const refusal = await refusalOf(async () => {
					reopened = reopenedBy(await castVote(gateway, caller, id, vote), caller.name);
				});
				return refusal ?? reopened;
			}),
		);
		const back = backIn(body) ?? '?';
		if (!refusals.some(Boolean) && (ids.length <= PAGE_SIZE || !back.startsWith('?')))
			return redirectTo(reply, withReceipts(back, ids));
		return sendReceipts(gateway, reply, ids, refusals, back);
	});
}
