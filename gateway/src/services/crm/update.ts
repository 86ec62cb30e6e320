import { invalidData } from '../../../../core/error';
import { readProperties } from '../../../../core/forms/contact';
import { textOf, type JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done } from '../outcome';
import type { Attempt, Prepared } from '../service';
import { FOUND_ID, hasValues, findContact, findRequest, readTarget } from './contact';
import { requestTo, write, type Account, type Request } from './hubspot';
import { cannotTell, leftNoTrace, neverSent } from './settling';

export function prepareUpdate(account: Account, data: JsonObject): Prepared {
	const { email, contact_id, properties: given, ...rest } = data;
	const target = readTarget({ email, contact_id });
	const properties = readProperties(given);
	const names = Object.keys(properties);
	if (names.length === 0) throw invalidData('data.properties must name something to change.');
	const patch = (id: string): Request =>
		requestTo(account, 'PATCH', `contacts/${id}`, { properties });

	async function perform(attempt: Attempt): Promise<ExecutionOutcome> {
		const found = await findContact(account, target);
		if (!found.contact) return found.refusal;
		const { id, updatedAt } = found.contact;
		await attempt.saveNotes({ sent_at: now(), id, updated_at: updatedAt });
		return write(account, attempt, patch(encodeURIComponent(id)), () => ({ contact_id: id }));
	}

	/** Only reads: a repeat could overwrite a later change. By id, as the email may have changed. */
	async function settle({ notes }: Attempt): Promise<ExecutionOutcome> {
		if (!notes.sent_at) return neverSent();
		const { contact } = await findContact(account, { id: textOf(notes.id) }, names);
		if (!contact) return cannotTell();
		if (hasValues(contact, properties)) return done({ contact_id: contact.id });
		const isUntouched = contact.updatedAt && contact.updatedAt === notes.updated_at;
		return isUntouched ? leftNoTrace(notes) : cannotTell();
	}
	const request = [findRequest(account, target), patch(target.id ?? FOUND_ID)];
	return { request, unused: Object.keys(rest), perform, settle };
}
