import { invalidData } from '../../../../core/error';
import { readEmail, readId, type Properties } from '../../../../core/forms/contact';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import type { ExecutionOutcome } from '../../records/executions/row';
import { notDone } from '../outcome';
import { call, failure, recordIn, requestTo, type Account, type Request } from './hubspot';

type Target = { email?: string; id?: string };
type Found =
	| { contact: JsonObject & { id: string } }
	| { contact?: undefined; isMissing?: boolean; refusal: ExecutionOutcome };

/** Stands in a dry run for the id that `findContact` will give. */
export const FOUND_ID = '{contact_id}';

export function readTarget({ email, contact_id }: JsonObject): Target {
	const target = { email: readEmail(email), id: readId(contact_id) };
	if (target.email || target.id) return target;
	throw invalidData('Name the contact with data.email or data.contact_id.');
}

/** A direct read: HubSpot's search lags behind its writes. */
export function findRequest(account: Account, target: Target, names: string[] = []): Request {
	const query = new URLSearchParams({
		...(target.email && { idProperty: 'email' }),
		properties: names.join(',') || 'email',
	});
	const key = encodeURIComponent(target.email ?? target.id ?? '');
	return requestTo(account, 'GET', `contacts/${key}?${query}`);
}

export async function findContact(
	account: Account,
	target: Target,
	names?: string[],
): Promise<Found> {
	const { email, id } = target;
	const answer = await call(account, findRequest(account, target, names));
	if (answer.status === 404) {
		const refusal = notDone('CONTACT_NOT_FOUND', `HubSpot has no contact ${email ?? id}.`);
		return { isMissing: true, refusal };
	}
	const contact = recordIn(answer);
	if (!contact) return { refusal: failure('GET', answer) };
	if (!email || !id || contact.id === id) return { contact };
	const message = `${email} is contact ${contact.id}, not ${id}. Give only the one that is meant.`;
	return { refusal: notDone('VALIDATION_ERROR', message) };
}

export function hasValues({ properties }: JsonObject, wanted: Properties): boolean {
	return (
		isObject(properties) &&
		Object.entries(wanted).every(
			([name, value]) => Object.hasOwn(properties, name) && textOf(properties[name]) === value,
		)
	);
}
