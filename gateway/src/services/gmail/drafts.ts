import { textOf } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import { isOk } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { fieldsOf, type Answer, type Google } from '../google/client';
import { done, inDoubt } from '../outcome';
import type { Attempt } from '../service';
import { compose, type Message } from './message';

/** An edit keeps `draft_id` and changes `message_id`. */
export type Draft = { draft_id: string; message_id: string };

export function draftsUrl({ account }: Google, below?: string): string {
	const url = joinUrl(account.base_url, '/gmail/v1/users/me/drafts');
	return below ? `${url}/${encodeURIComponent(below)}` : url;
}

export function draftIn(answer: Answer): Draft | undefined {
	const { id, message } = fieldsOf(answer.body);
	const draft = { draft_id: textOf(id), message_id: textOf(fieldsOf(message).id) };
	return isOk(answer) && draft.draft_id ? draft : undefined;
}

export async function postDraft(
	google: Google,
	attempt: Attempt,
	message: Message,
): Promise<Answer> {
	const body = { message: { raw: await compose(message) } };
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
