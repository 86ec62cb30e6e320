import { DateTime, type Zone } from 'luxon';
import { invalidData } from '../../../core/error';
import { textOf, type Json } from '../../../core/json';

const DATE_AND_TIME =
	/^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i;

export function isDateOnly(value: Json | undefined): boolean {
	const text = textOf(value).trim();
	return /^\d{4}-\d\d-\d\d$/.test(text) && DateTime.fromISO(text).isValid;
}

/** Reads an ISO 8601 date and time. Throws for one that does not name exactly one moment. */
export function readTime(
	value: Json | undefined,
	field: string,
	timeZone: Zone | string | undefined,
): DateTime<true> {
	const [, date, clock, offset] = DATE_AND_TIME.exec(textOf(value).trim()) ?? [];
	const written = `${date}T${clock}${offset?.replace(/utc|z/i, 'Z') ?? ''}`;
	const time = DateTime.fromISO(written, { zone: timeZone ?? 'utc', setZone: true });
	if (!time.isValid)
		throw invalidData(`${field} must be a date and time, such as 2027-03-02T09:00:00+01:00.`);
	if (offset) return time;
	if (!timeZone) {
		throw invalidData(
			`${field} has no offset. Add one, such as +01:00, or set time_zone in the gateway's config.`,
		);
	}
	if (time.toFormat('HH:mm') !== clock.slice(0, 5) || time.getPossibleOffsets().length > 1) {
		throw invalidData(
			`${field} is skipped or repeated when the clocks change in ${time.zoneName}. Add an offset.`,
		);
	}
	return time;
}

/** The moment as it is sent. Whatever is no moment stays as written, for `prepare` to take or refuse. */
export function plainTime(value: Json | undefined, timeZone: string | undefined): Json | undefined {
	try {
		return readTime(value, '', timeZone).toISO({ suppressMilliseconds: true });
	} catch {
		return typeof value === 'string' ? value.trim() : value;
	}
}
