import { DateTime } from 'luxon';
import { plainRecipient } from '../../../../core/addresses';
import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';
import { listOrEach, type PlainForm } from '../../policy/plainForm';
import { listIn, readAddresses, readLine } from '../addresses';
import { invalidData, reachingNobody } from '../service';
import { isDateOnly, plainTime, readTime } from '../time';

type Attendees = { guests: JsonObject[]; unused: string[] };

function readPeriod(start: Json, end: Json, timeZone: string | undefined): JsonObject {
	if (isDateOnly(start) !== isDateOnly(end)) {
		throw invalidData(
			'data.start and data.end must both have a time, or both be dates for an all-day event.',
		);
	}
	if (isDateOnly(start)) {
		const [first, last] = [start, end].map((date) => textOf(date).trim());
		if (last < first) throw invalidData('data.end must not be before data.start.');
		// People name the last day; Google wants the day after it.
		const after = DateTime.fromISO(last, { zone: 'utc' }).plus({ days: 1 });
		return { start: { date: first }, end: { date: after.toISODate() } };
	}
	const from = readTime(start, 'data.start', timeZone);
	const to = readTime(end, 'data.end', timeZone);
	if (to <= from) throw invalidData('data.end must be after data.start.');
	const format = { suppressMilliseconds: true };
	return { start: { dateTime: from.toISO(format) }, end: { dateTime: to.toISO(format) } };
}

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

function readAttendees(attendees: Json | undefined): Attendees[] {
	return listIn(attendees).map((entry, index) => readAttendee(entry, `data.attendees.${index}`));
}

export function plainEvent(
	{ attendees, ...rest }: JsonObject,
	timeZone: string | undefined,
): PlainForm {
	const guests = readAttendees(attendees)
		.flatMap((entry) => entry.guests)
		.map(({ email, optional }) => ({ email: plainRecipient(textOf(email)), optional: !!optional }));
	const addresses = guests.map(({ email }) => email);
	const data = {
		...rest,
		start: plainTime(rest.start, timeZone),
		end: plainTime(rest.end, timeZone),
	};
	if (guests.length === 0) return reachingNobody(data);
	return {
		data: { ...data, attendees: addresses },
		recipients: [...new Set(addresses)],
		shapes: { attendees: [...listOrEach(addresses), [guests]] },
		hasAddresses: true,
	};
}

/** Google renders a description as HTML. */
function asText(text: string): string {
	return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export function readEvent(
	{ title, start = null, end = null, description, attendees, ...rest }: JsonObject,
	timeZone: string | undefined,
): { event: JsonObject; unused: string[] } {
	const entries = readAttendees(attendees);
	const guests = entries.flatMap((entry) => entry.guests);
	const event = {
		summary: textOf(title),
		description: asText(textOf(description)) || undefined,
		...readPeriod(start, end, timeZone),
		attendees: guests.length > 0 ? guests : undefined,
	};
	return { event, unused: [...Object.keys(rest), ...entries.flatMap((entry) => entry.unused)] };
}
