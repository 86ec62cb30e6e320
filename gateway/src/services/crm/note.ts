import { Eta } from 'eta';
import { invalidData } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { currentDate } from '../../platform/clock';
import type { ExecutionOutcome } from '../../records/executions/row';
import type { Attempt, Prepared } from '../service';
import { FOUND_ID, findContact, findRequest, readTarget } from './contact';
import { requestTo, write, type Account, type Request } from './hubspot';

const LONGEST_NOTE = 65_536;
const NOTE_TO_CONTACT = { associationCategory: 'HUBSPOT_DEFINED', associationTypeId: 202 };
const { escapeFunction: escapeHtml } = new Eta().config;

/** HubSpot shows a note as HTML. */
function noteBody(text: string): string {
	if (!text.trim()) throw invalidData('data.note must hold the text of the note.');
	const html = escapeHtml(text).replace(/\r\n?|\n/g, '<br>');
	if (html.length <= LONGEST_NOTE) return html;
	throw invalidData(`As HTML, data.note is over HubSpot's limit of ${LONGEST_NOTE} characters.`);
}

export function prepareNote(account: Account, data: JsonObject): Prepared {
	const { email, contact_id, note, ...rest } = data;
	const target = readTarget({ email, contact_id });
	const hs_note_body = noteBody(textOf(note));
	const post = (id: string, hs_timestamp: string): Request =>
		requestTo(account, 'POST', 'notes', {
			properties: { hs_timestamp, hs_note_body },
			associations: [{ to: { id }, types: [NOTE_TO_CONTACT] }],
		});
	async function perform(attempt: Attempt): Promise<ExecutionOutcome> {
		const found = await findContact(account, target);
		if (!found.contact) return found.refusal;
		const { id } = found.contact;
		const request = post(id, currentDate().toISOString());
		return write(account, attempt, request, (note_id) => ({ note_id, contact_id: id }));
	}
	const request = [findRequest(account, target), post(target.id ?? FOUND_ID, '{now}')];
	return { request, unused: Object.keys(rest), perform };
}
