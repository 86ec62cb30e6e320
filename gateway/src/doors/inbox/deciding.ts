import type { FastifyInstance, FastifyReply } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { MAX_BYTES } from '../../../../core/limits';
import { decide } from '../../flows/decide';
import type { Gateway } from '../../flows/gateway';
import { getApproval } from '../../records/approvals/read';
import { approvedAction, statusOf, type ApprovalRow } from '../../records/approvals/row';
import type { ById } from '../rest/schemas';
import { cardOf, summaryOf } from './card';
import { editedData, isRemoved, textIn } from './edit';
import type { Field } from './fields';
import { commentIn, listOf, typedText, type Form } from './form';
import { redirectTo, sendPage } from './page';
import { PAGE_SIZE } from './reading';

/** Markers and percent-encoding make a form many times the size of its payload. */
const LARGEST_EDIT = 16 * MAX_BYTES;

async function refusalOf(work: () => Promise<unknown>): Promise<string | undefined> {
	try {
		await work();
		return undefined;
	} catch (error) {
		if (error instanceof HermesError) return error.message;
		throw error;
	}
}

export function decidingRoutes(app: FastifyInstance, gateway: Gateway): void {
	app.post<Form>('/decisions', async ({ caller, body = {} }, reply) => {
		const { decision } = body;
		const ids = listOf(body.id);
		if (decision !== 'approve' && decision !== 'reject')
			throw new HermesError('BAD_REQUEST', 'Choose Approve or Reject.');
		if (ids.length === 0 || ids.length > PAGE_SIZE)
			throw new HermesError('BAD_REQUEST', `Select 1 to ${PAGE_SIZE} requests first.`);
		const comment = commentIn(body);
		// A wrong id stops the form before anything in it is decided.
		await Promise.all(ids.map((id) => getApproval(gateway.db, caller, id)));
		const receipts = [];
		for (const id of ids) {
			const refusal = await refusalOf(() =>
				decide(gateway, caller, id, { decision, comment, seen: textOf(body[`seen-${id}`]) }),
			);
			const approval = await getApproval(gateway.db, caller, id);
			receipts.push({ ...(await summaryOf(gateway.db, caller, approval)), refusal });
		}
		if (receipts.some(({ refusal }) => refusal))
			return sendPage(reply.code(409), 'refused', { receipts });
		return redirectTo(reply, `?${ids.map((id) => `decided=${id}`).join('&')}`);
	});

	const sendEditor = async (
		reply: FastifyReply,
		approval: ApprovalRow,
		form: JsonObject,
		refusal?: string,
	): Promise<FastifyReply> =>
		sendPage(reply, 'edit', {
			card: await cardOf(gateway, reply.request.caller, approval, 'page'),
			typed: (field: Field) => textIn(form, field),
			isRemoved: (field: Field) => isRemoved(form, field),
			comment: typedText(form.comment),
			refusal,
		});

	app.get<ById>('/approvals/:id/edit', async ({ caller, params }, reply) => {
		const approval = await getApproval(gateway.db, caller, params.id);
		if (statusOf(approval) === 'pending' && approval.editable)
			return sendEditor(reply, approval, {});
		return redirectTo(reply, `/approvals/${approval.id}`);
	});

	app.post<ById & Form>(
		'/approvals/:id/edit',
		{ bodyLimit: LARGEST_EDIT },
		async ({ caller, params, body = {} }, reply) => {
			const approval = await getApproval(gateway.db, caller, params.id);
			const refusal = await refusalOf(() => {
				const data = editedData(approvedAction(approval).data, body);
				return decide(gateway, caller, approval.id, {
					decision: 'approve',
					data,
					seen: textOf(body.seen),
					comment: commentIn(body),
				});
			});
			if (!refusal) return redirectTo(reply, `/approvals/${approval.id}`);
			return sendEditor(
				reply.code(422),
				await getApproval(gateway.db, caller, approval.id),
				body,
				refusal,
			);
		},
	);
}
