import { fieldsOf, textOf } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import { isOk } from '../../platform/http';
import { composeMail } from '../../platform/smtp';
import type { ExecutionOutcome } from '../../records/executions/row';
import { mailOf, type Message } from '../email/message';
import type { Google } from '../google/client';
import type { SignedAnswer } from '../oauth';
import { done, inDoubt } from '../outcome';
import type { Attempt } from '../service';

/** An edit keeps `draft_id` and changes `message_id`. */
export type Draft = { draft_id: string; message_id: string };

export function draftsUrl({ account }: Google, below?: string): string {
	const url = joinUrl(account.base_url, '/gmail/v1/users/me/drafts');
	return below ? `${url}/${encodeURIComponent(below)}` : url;
}

export function draftIn(answer: SignedAnswer): Draft | undefined {
	const { id, message } = fieldsOf(answer.body);
	const draft = { draft_id: textOf(id), message_id: textOf(fieldsOf(message).id) };
	return isOk(answer) && draft.draft_id ? draft : undefined;
}

export async function postDraft(
	google: Google,
	attempt: Attempt,
	message: Message,
): Promise<SignedAnswer> {
	const body = {
		message: { raw: (await composeMail(mailOf(message), true)).bytes.toString('base64url') },
	};
	return google.call(attempt.lease, { method: 'POST', url: draftsUrl(google), body });
}

export async function createDraft(
	google: Google,
	attempt: Attempt,
	message: Message,
): Promise<ExecutionOutcome> {
	const answer = await postDraft(google, attempt, message);
	const draft = draftIn(answer);
	if (draft) return done(draft);
	return isOk(answer) ? inDoubt("Gmail's reply names no draft.") : google.failure(answer);
}
