import { fieldsOf, sha256, type JsonObject } from '../../../../core/json';
import { isOk } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { markOf } from '../google/account';
import type { Google } from '../google/client';
import type { SignedAnswer } from '../oauth';
import { done, inDoubt, notDone } from '../outcome';
import { byRepeating, type Attempt, type Prepared } from '../service';

/** Google allows only 0-9 and a-v. */
function eventId({ executionId }: Attempt): string {
	return sha256(executionId);
}

/** No other execution has this id, so even a cancelled event shows that this one created it. */
function eventOutcome(answer: SignedAnswer): ExecutionOutcome {
	const { id, status, htmlLink = null } = fieldsOf(answer.body);
	if (!isOk(answer) || !id) return inDoubt('Google Calendar did not show the event.');
	const note =
		status === 'cancelled' ? 'The event was created, and has been deleted since.' : undefined;
	return done({ event_id: id, status, link: htmlLink, note });
}

export function prepareInsert(
	google: Google,
	eventsUrl: string,
	event: JsonObject,
): Omit<Prepared, 'unused'> {
	const url = `${eventsUrl}?sendUpdates=${event.attendees ? 'all' : 'none'}`;
	const account = markOf(google.account, eventsUrl);
	const fetchEvent = (attempt: Attempt): Promise<SignedAnswer> =>
		google.call(attempt.lease, { method: 'GET', url: `${eventsUrl}/${eventId(attempt)}` });

	async function perform(attempt: Attempt): Promise<ExecutionOutcome> {
		await attempt.saveNotes({ account });
		const body = { ...event, id: eventId(attempt) };
		const answer = await google.call(attempt.lease, { method: 'POST', url, body });
		if (answer.status === 409) return eventOutcome(await fetchEvent(attempt));
		return isOk(answer) ? eventOutcome(answer) : google.failure(answer);
	}

	async function settle(attempt: Attempt): Promise<ExecutionOutcome> {
		if (!attempt.notes.account)
			return notDone('SERVICE_ERROR', 'The gateway stopped before it asked for the event.');
		if (attempt.notes.account !== account)
			return inDoubt('The calendar in the config has changed.');
		// Looks first, since Google does not promise to notice a used id.
		const answer = await fetchEvent(attempt);
		return answer.status === 404 ? byRepeating(perform)(attempt) : eventOutcome(answer);
	}

	return {
		request: { method: 'POST', url, body: event },
		destination: `POST ${eventsUrl}`,
		perform,
		settle,
	};
}
