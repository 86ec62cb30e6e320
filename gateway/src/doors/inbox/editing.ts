import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { fingerprintOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { parseJson } from '../../../../core/extract/parse';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { MAX_BYTES } from '../../../../core/limits';
import { stampOf } from '../../flows/approvals/shown';
import { castVote } from '../../flows/approvals/vote';
import type { Gateway } from '../../flows/gateway';
import { getApproval } from '../../records/approvals/read';
import { approvedAction, statusOf, type ApprovalRow } from '../../records/approvals/row';
import type { ById } from '../rest/schemas';
import { reopenedBy } from '../words/progress';
import { cardOf, MOST_VALUES } from './card';
import { sendReceipts } from './deciding';
import { editedData, isRemoved, textIn, withMyChanges } from './editedData';
import { changeBetween, countValues, shownFields, type Field } from './fields';
import { backIn, commentIn, packed, refusalOf, typedText, type Form } from './form';
import { redirectTo, sendPage } from './page';

/** Markers and percent-encoding make a form many times the size of its payload. */
const LARGEST_EDIT = 20 * MAX_BYTES;

/** The form's controls are numbered along `draft`. `shown` is the stored version from which that began. */
type Editing = { shown: JsonObject; draft: JsonObject; form: JsonObject };

function unpacked(text: Json | undefined, otherwise: JsonObject): JsonObject {
	const data = text
		? parseJson(Buffer.from(textOf(text), 'base64url').toString(), 'The form')
		: otherwise;
	if (isObject(data) && !(data instanceof HermesError)) return data;
	throw new HermesError('BAD_REQUEST', 'This form is damaged. Go back, and reload the page.');
}

/** What a view needs to draw the controls. */
export function editorOf(approval: ApprovalRow, editing?: Editing): object {
	const action = approvedAction(approval);
	const { shown, draft, form } = editing ?? { shown: action.data, draft: action.data, form: {} };
	return {
		fields: countValues(draft) > MOST_VALUES ? undefined : shownFields(draft),
		seen: stampOf(approval, fingerprintOf({ ...action, data: shown })),
		shown: packed(shown),
		draft: draft === shown ? '' : packed(draft),
		typed: (field: Field) => textIn(form, field),
		isRemoved: (field: Field) => isRemoved(form, field),
	};
}

export function editingPages(app: FastifyInstance, gateway: Gateway): void {
	const sendEditor = async (
		reply: FastifyReply,
		approval: ApprovalRow,
		editing?: Editing,
		more = {},
	): Promise<FastifyReply> =>
		sendPage(reply, 'edit', {
			card: await cardOf(gateway, reply.request.caller, approval, 'page'),
			editor: editorOf(approval, editing),
			comment: '',
			...more,
		});

	/** A form from an earlier sign-in decides nothing. Its values are shown again, to be approved anew. */
	async function showAgain(
		error: FastifyError,
		{ caller, params, body = {} }: FastifyRequest<ById & Form>,
		reply: FastifyReply,
	): Promise<FastifyReply> {
		if (error.code !== 'FST_CSRF_INVALID_TOKEN') throw error;
		const approval = await getApproval(gateway.db, caller, params.id);
		const form = unpacked(body.kept, body);
		const shown = unpacked(form.shown, approvedAction(approval).data);
		return sendEditor(
			reply.code(403),
			approval,
			{ shown, draft: unpacked(form.draft, shown), form },
			{
				refusal:
					'It was sent from an earlier sign-in, so nothing was decided. Check the values below.',
				back: backIn(form),
				comment: typedText(form.comment),
			},
		);
	}

	app.get<ById>('/approvals/:id/edit', async ({ caller, params }, reply) => {
		const approval = await getApproval(gateway.db, caller, params.id);
		if (statusOf(approval) === 'pending' && approval.editable) return sendEditor(reply, approval);
		return redirectTo(reply, `/approvals/${approval.id}`);
	});

	app.post<ById & Form>(
		'/approvals/:id/edit',
		{ bodyLimit: LARGEST_EDIT, config: { keepsForm: true }, errorHandler: showAgain },
		async ({ caller, params, body: form = {} }, reply) => {
			const stored = await getApproval(gateway.db, caller, params.id);
			const { id } = stored;
			const action = approvedAction(stored);
			const shown = unpacked(form.shown, action.data);
			const draft = unpacked(form.draft, shown);
			const began = fingerprintOf({ ...action, data: shown });
			const seen = textOf(form.seen) || stampOf(stored, began);
			let data: JsonObject | undefined;
			const refusal = await refusalOf(() => {
				data = editedData(draft, form);
				return castVote(gateway, caller, id, {
					decision: 'approve',
					data,
					shown: { [id]: seen },
					comment: commentIn(form),
					mayBeSecondTap: true,
				});
			});
			const back = backIn(form);
			const approval = await getApproval(gateway.db, caller, id);
			if (!refusal) {
				const [next, reopened] = [back ?? `/approvals/${id}`, reopenedBy(approval, caller.name)];
				return reopened
					? sendReceipts(gateway, reply, [id], [reopened], next)
					: redirectTo(reply, next);
			}

			const current = approvedAction(approval);
			const more = { refusal, back, comment: typedText(form.comment) };
			if (!data || seen.startsWith(fingerprintOf(current)))
				return sendEditor(reply.code(422), approval, { shown, draft, form }, more);
			const merged = {
				shown: current.data,
				draft: withMyChanges(shown, data, current.data) as JsonObject,
				form: {},
			};
			return sendEditor(reply.code(422), approval, merged, {
				...more,
				meanwhile: changeBetween(shown, current.data),
			});
		},
	);
}
