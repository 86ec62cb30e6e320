import { fieldsOf, textOf } from '../../../../core/json';
import { now } from '../../platform/clock';
import { isOk, mayHaveActed } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import type { Message } from '../email/message';
import { markOf } from '../google/account';
import type { Google } from '../google/client';
import { done, inDoubt, notDone } from '../outcome';
import type { Attempt } from '../service';
import { draftIn, draftsUrl, postDraft, type Draft } from './drafts';

type Notes = Draft & { account: string; tried_at: number; was_refused?: boolean };

function notSent(why: string): ExecutionOutcome {
	return notDone('SERVICE_ERROR', `The email was not sent. ${why}`);
}

async function sendDraft(
	google: Google,
	attempt: Attempt,
	draft: Draft,
): Promise<ExecutionOutcome> {
	const isRepeat = !!attempt.notes.draft_id;
	const account = markOf(google.account, draftsUrl(google));
	const notes: Notes = { ...draft, account, tried_at: now() };
	await attempt.saveNotes(notes);
	const body = { id: draft.draft_id };
	const answer = await google.call(attempt.lease, {
		method: 'POST',
		url: draftsUrl(google, 'send'),
		body,
	});
	const { id, threadId } = fieldsOf(answer.body);
	if (isOk(answer) && id)
		return done({ status: 'accepted', message_id: id, thread_id: textOf(threadId) });
	if (mayHaveActed(answer)) {
		// Gmail may still be at work, so the wait before a repeat starts now.
		await attempt.saveNotes({ ...notes, tried_at: now() });
		return google.failure(answer);
	}
	// The first try, or a person, may have sent it, and deleting a draft can then delete the sent mail.
	if (isRepeat || /not a draft/i.test(JSON.stringify(answer.body)))
		return inDoubt('Gmail would not send the draft, which may have been sent already.');
	// Saved first, or after a crash the deleted draft would pass for a sent one.
	await attempt.saveNotes({ ...notes, was_refused: true });
	await google.call(attempt.lease, { method: 'DELETE', url: draftsUrl(google, draft.draft_id) });
	return google.failure(answer);
}

/** Gmail has no idempotency key, but sending uses a draft up, so the draft shows what happened. */
export async function send(
	google: Google,
	attempt: Attempt,
	message: Message,
): Promise<ExecutionOutcome> {
	const answer = await postDraft(google, attempt, message);
	const draft = draftIn(answer);
	if (draft) return sendDraft(google, attempt, draft);
	if (!mayHaveActed(answer)) return google.failure(answer);
	const cause = answer.cause ?? `HTTP ${answer.status}`;
	return notSent(`Gmail did not confirm its draft (${cause}), which may be left in Drafts.`);
}

export async function settleSend(
	google: Google,
	attempt: Attempt,
	resendAfterMs: number,
): Promise<ExecutionOutcome> {
	if (!attempt.notes.draft_id)
		return notSent('The gateway stopped before sending. A draft may be left in Drafts.');
	const notes = attempt.notes as Notes;
	if (notes.was_refused) return notSent('Gmail refused it.');
	if (notes.account !== markOf(google.account, draftsUrl(google)))
		return inDoubt('The Gmail account in the config has changed.');
	const url = `${draftsUrl(google, notes.draft_id)}?format=minimal`;
	const answer = await google.call(attempt.lease, { method: 'GET', url });
	if (answer.status === 404)
		return done({ status: 'accepted', message_id: null, thread_id: null, inferred: true });
	const draft = draftIn(answer);
	if (!draft) return inDoubt('Gmail could not be asked about the draft.');
	const { labelIds, threadId } = fieldsOf(fieldsOf(answer.body).message);
	const labels = [labelIds].flat();
	// Gmail can keep the draft around the message that it has sent.
	if (labels.includes('SENT'))
		return done({ status: 'accepted', message_id: draft.message_id, thread_id: textOf(threadId) });
	if (!labels.includes('DRAFT'))
		return inDoubt('Gmail shows the message as neither sent nor a draft.');
	if (now() < notes.tried_at + resendAfterMs) return inDoubt('Gmail may still be sending it.');
	if (labels.includes('TRASH')) return notSent('Its draft has been discarded in Gmail.');
	if (draft.message_id !== notes.message_id)
		return notSent('Its draft has been edited in Gmail, and is left there.');
	await attempt.checkMayResend();
	return sendDraft(google, attempt, draft);
}
