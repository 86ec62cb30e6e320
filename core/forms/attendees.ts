import { plainRecipient } from '../addresses';
import { invalidData } from '../error';
import { isObject, textOf, type Json, type JsonObject } from '../json';
import { listIn, readAddresses, readLine } from './mailboxes';
import { listOrEach, reachingNobody, type PlainForm } from './plainForm';

type Attendees = { guests: JsonObject[]; unused: string[] };

function readAttendee(entry: Json, field: string): Attendees {
	const { email, name, displayName, optional, ...rest } = isObject(entry)
		? entry
		: ({ email: entry } as JsonObject);
	const mailboxes = readAddresses(textOf(email), field);
	if (isObject(entry) && mailboxes.length !== 1)
		throw invalidData(`${field}.email must be one address.`);
	if (typeof (optional ?? false) !== 'boolean')
		throw invalidData(`${field}.optional must be true or false.`);
	const guests = mailboxes.map((mailbox) => ({
		email: mailbox.address,
		displayName: readLine(displayName ?? name, `${field}.name`) || mailbox.name || undefined,
		optional: optional ?? undefined,
	}));
	const ignored = displayName && name ? { name, ...rest } : rest;
	return {
		guests,
		unused: Object.keys(ignored).map((key) => `${field}.${key}`.slice('data.'.length)),
	};
}

export function readAttendees(attendees: Json | undefined): Attendees[] {
	return listIn(attendees).map((entry, index) => readAttendee(entry, `data.attendees.${index}`));
}

export function plainAttendees({ attendees, ...data }: JsonObject): PlainForm {
	const guests = readAttendees(attendees)
		.flatMap((entry) => entry.guests)
		.map(({ email, optional }) => ({ email: plainRecipient(textOf(email)), optional: !!optional }));
	const addresses = guests.map(({ email }) => email);
	if (guests.length === 0) return reachingNobody(data);
	return {
		data: { ...data, attendees: addresses },
		recipients: [...new Set(addresses)],
		shapes: { attendees: [...listOrEach(addresses), [guests]] },
		hasAddresses: true,
	};
}
