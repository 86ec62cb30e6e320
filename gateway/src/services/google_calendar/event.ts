import { DateTime } from 'luxon';
import { invalidData } from '../../../../core/error';
import { plainAttendees, readAttendees } from '../../../../core/forms/attendees';
import type { PlainForm } from '../../../../core/forms/plainForm';
import { textOf, type Json, type JsonObject } from '../../../../core/json';
import { checkNotMisplaced } from '../misplaced';
import { isDateOnly, plainTime, readTime } from '../time';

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

export function plainEvent(data: JsonObject, timeZone: string | undefined): PlainForm {
	const [start, end] = [data.start, data.end].map((time) => plainTime(time, timeZone));
	return plainAttendees({ ...data, start, end });
}

/** Google renders a description as HTML. */
function asText(text: string): string {
	return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

export function readEvent(
	{ title, start = null, end = null, description, attendees, ...rest }: JsonObject,
	timeZone: string | undefined,
): { event: JsonObject; unused: string[] } {
	const { guests: named, invitees, participants } = rest;
	checkNotMisplaced('attendees', attendees, { guests: named, invitees, participants });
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
