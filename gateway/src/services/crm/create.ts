import { invalidData } from '../../../../core/error';
import { readEmail, readProperties, type Properties } from '../../../../core/forms/contact';
import { textOf, type JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { ExecutionOutcome } from '../../records/executions/row';
import { checkNotMisplaced } from '../misplaced';
import { done, notDone } from '../outcome';
import type { Attempt, Prepared } from '../service';
import { hasValues, findContact, findRequest } from './contact';
import { requestTo, write, type Account } from './hubspot';
import { cannotTell, leftNoTrace, neverSent } from './settling';

const CLOCK_DIFFERENCE_MS = 30_000;

function readContact(email: string | undefined, properties: Properties): Properties {
	if (email && properties.email && email !== properties.email)
		throw invalidData('data.email and data.properties.email differ. Give only one.');
	if (email) return { ...properties, email };
	if (properties.email || properties.firstname || properties.lastname) return properties;
	throw invalidData('A contact needs data.email, or firstname or lastname in data.properties.');
}

/** `crm.create` needs no approval, so it never changes a contact that exists. */
export function prepareCreate(account: Account, data: JsonObject): Prepared {
	const { email: givenEmail, properties: givenProperties, ...rest } = data;
	const properties = readContact(readEmail(givenEmail), readProperties(givenProperties));
	checkNotMisplaced('properties', givenProperties, rest);
	const { email } = properties;
	const unused = Object.keys(rest);
	const request = requestTo(account, 'POST', 'contacts', { properties });
	const create = (attempt: Attempt): Promise<ExecutionOutcome> =>
		write(account, attempt, request, (id) => ({ contact_id: id }));
	if (!email) return { request: [request], unused, perform: create };

	async function perform(attempt: Attempt): Promise<ExecutionOutcome> {
		const found = await findContact(account, { email });
		if (found.contact) {
			const message = `HubSpot already has a contact ${email}. Use crm.update to change it.`;
			return notDone('CONTACT_EXISTS', message, { contact_id: found.contact.id });
		}
		if (!found.isMissing) return found.refusal;
		await attempt.saveNotes({ sent_at: now() });
		return create(attempt);
	}

	async function settle({ notes }: Attempt): Promise<ExecutionOutcome> {
		if (!notes.sent_at) return neverSent();
		const found = await findContact(account, { email }, Object.keys(properties));
		if (!found.contact) return found.isMissing ? leftNoTrace(notes) : cannotTell();
		const { id, createdAt } = found.contact;
		const isNew = Date.parse(textOf(createdAt)) >= Number(notes.sent_at) - CLOCK_DIFFERENCE_MS;
		return isNew && hasValues(found.contact, properties) ? done({ contact_id: id }) : cannotTell();
	}
	return { request: [findRequest(account, { email }), request], unused, perform, settle };
}
