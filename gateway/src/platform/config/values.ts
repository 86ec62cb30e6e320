import { IANAZone } from 'luxon';
import ms, { type StringValue } from 'ms';
import { z } from 'zod';

/** Milliseconds, written with a unit. */
export const duration = z
	.string('must be a time with a unit, such as 30s, 15m, 24h or 7d')
	.trim()
	.regex(/^\d+(\.\d+)? ?[a-z]+$/i, {
		message: 'must be a time with a unit, such as 30s, 15m, 24h or 7d',
		abort: true,
	})
	// Elsewhere a capital M is a month, and the library would read a minute.
	.refine((text) => !/[\d ](?:M|[Mm][Oo][A-Za-z]*)$/.test(text), {
		message: 'must say minutes with a small m, such as 1m, and months in days, such as 30d',
		abort: true,
	})
	// Times are stored as whole milliseconds.
	.transform((text) => Math.round(ms(text as StringValue)))
	.refine(
		(milliseconds) => milliseconds > 0,
		'must be a time above zero, such as 30s, 15m, 24h or 7d',
	);

export const timeZone = z
	.string()
	.trim()
	.refine(IANAZone.isValidZone, 'must be a time zone, such as Europe/Berlin');

export const baseUrl = z
	.url({ protocol: /^https?$/, message: 'must be an http:// or https:// address' })
	.refine((url) => !/[?#]|\/\/[^/]*@/.test(url), 'must have no query, user name or password');

/** A group of keys that may be left out or left empty. */
export function section<Shape extends z.ZodRawShape>(
	shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape, z.core.$strict>>> {
	return z.preprocess((value) => value ?? {}, z.strictObject(shape));
}
