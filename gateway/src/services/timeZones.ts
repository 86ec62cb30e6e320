import { DateTime, FixedOffsetZone, IANAZone, type Zone } from 'luxon';
import { invalidData } from '../../../core/error';
import { isObject, textOf, type Json, type JsonObject } from '../../../core/json';
import { lettersOf } from '../../../core/text';
import type { Handler } from './service';
import { isDateOnly, readTime } from './time';

const ZONE_KEY = /^(.*?)(?:timezone|tz|zone)(?:id|name)?$/;
const ZONE_IN_TEXT = /^([\d-]{10}[T ][\d:.Z+-]+)(?: ?\[([^\]]+)\]| \(?([a-z][\w/+:-]{3,})\)?)$/i;

function readZone(value: Json | undefined, field: string): Zone {
	const name = textOf(value).trim();
	if (/^(?:utc|gmt|z)$/i.test(name)) return FixedOffsetZone.utcInstance;
	const [, hours, minutes = '00'] =
		/^(?:utc|gmt)?([+-](?:1[0-4]|0?\d))(?::?([0-5]\d))?$/i.exec(name) ?? [];
	if (hours) return FixedOffsetZone.parseSpecifier(`utc${hours}:${minutes}`);
	const place = name.replaceAll(' ', '_');
	// EST may mean New York in summer too, and BST is London or Dhaka.
	if (name.length > 4 && IANAZone.isValidZone(place)) return IANAZone.create(place);
	throw invalidData(
		`${field} must name a time zone, such as America/New_York, or an offset, such as +01:00.`,
	);
}

/** The keys of `fields` that give the zone of the time `name`: its own, or one for all times. */
function zoneKeys(fields: JsonObject, name: string): string[] {
	return Object.keys(fields).filter((key) =>
		['', name, `${name}time`].includes(ZONE_KEY.exec(lettersOf(key))?.[1] ?? '-'),
	);
}

function inZone(time: string, field: string, zone: Zone): DateTime<true> {
	const moment = readTime(time, field, zone);
	if (moment.offset === zone.offset(moment.toMillis())) return moment;
	throw invalidData(
		`${field} has an offset that ${zone.name} does not have at that time. Give one of the two.`,
	);
}

/** Takes Google's `{dateTime, timeZone}` and a zone after the time apart. */
function split(
	value: Json | undefined,
	field: string,
): { time: Json | undefined; zones: Array<[string, Json | undefined]> } {
	if (!isObject(value)) {
		const [, time = value, bracketed, after] = ZONE_IN_TEXT.exec(textOf(value).trim()) ?? [];
		return {
			time,
			zones: (bracketed ?? after) ? [[`The end of ${field}`, bracketed ?? after]] : [],
		};
	}
	const keys = zoneKeys(value, '');
	const [first, second] = Object.keys(value).filter((key) => !keys.includes(key) && value[key]);
	if (
		second ||
		lettersOf(first ?? '') !== 'datetime' ||
		typeof value[first] !== 'string' ||
		isDateOnly(value[first])
	)
		throw invalidData(
			`${field} must be text, or an object with dateTime and timeZone. Write a whole day as text, such as 2027-03-02.`,
		);
	return { time: value[first], zones: keys.map((key) => [`${field}.${key}`, value[key]]) };
}

/**
 * Writes each zone that stands beside a time into that time, as its offset. Throws if a zone is
 * unknown, or disagrees with another or with the time's own offset.
 */
function withZonesApplied(data: JsonObject, names: string[]): JsonObject {
	const applied = { ...data };
	const used = new Set<string>();
	for (const name of names.filter((key) => data[key] !== undefined)) {
		const field = `data.${name}`;
		const { time, zones } = split(data[name], field);
		applied[name] = time;
		// A day, or words, has no moment for a zone to move.
		if (!/^\s*[\d-]{10}[T\s]+\d/i.test(textOf(time))) continue;
		for (const key of zoneKeys(data, name)) {
			zones.push([`data.${key}`, data[key]]);
			used.add(key);
		}
		for (const [where, zone] of zones.filter(([, given]) => given !== null && given !== '')) {
			const moment = inZone(textOf(applied[name]), field, readZone(zone, where));
			applied[name] = moment.toISO({ suppressMilliseconds: true });
		}
	}
	return Object.fromEntries(Object.entries(applied).filter(([key]) => !used.has(key)));
}

/** For a route whose fields `names` are times. */
export function honouringZones(names: string[], { plainForm, prepare, ...rest }: Handler): Handler {
	return {
		...rest,
		plainForm: plainForm && ((data) => plainForm(withZonesApplied(data, names))),
		prepare: (data) => prepare(withZonesApplied(data, names)),
	};
}
