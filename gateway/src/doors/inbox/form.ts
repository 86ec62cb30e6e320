import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { MAX_REASON } from '../../../../core/limits';
import { isRefusal } from '../../platform/database/database';
import { withoutMarkers } from '../words/visible';

export type Query = { Querystring: JsonObject };
export type Form = { Body: JsonObject | undefined };

/** A browser sends each line break as CRLF, whatever the field held. */
export function typedText(value: unknown): string {
	return textOf(value).replace(/\r\n?/g, '\n');
}

export function commentIn(form: JsonObject): string {
	const comment = typedText(form.comment);
	if (comment.length <= MAX_REASON) return comment;
	throw new HermesError('VALIDATION_ERROR', `A reason has at most ${MAX_REASON} characters.`);
}

/** One line, as it was typed. */
export function lineIn(form: JsonObject, name: string): string {
	return withoutMarkers(textOf(form[name]).trim().slice(0, 2000)).toWellFormed();
}

export function listOf(value: unknown): string[] {
	return [...new Set([value].flat().map(textOf))].filter(Boolean);
}

/** The page that the form came from, as a path below the inbox. Anything else counts as none. */
export function backIn(form: JsonObject): string | undefined {
	return /^(\/(approvals|batches)\/\w+|\?[\w%&=+.*-]*)(#\w+)?$/.exec(textOf(form.back))?.[0];
}

export async function refusalOf(work: () => Promise<unknown>): Promise<string | undefined> {
	try {
		await work();
		return undefined;
	} catch (error) {
		// After an outage a decision may be stored all the same, so that is no refusal.
		if (isRefusal(error)) return error.message;
		throw error;
	}
}

/** The number of an audit entry, if the text is one. */
export function seqIn(value: unknown): number | undefined {
	return /^[1-9]\d{0,14}$/.test(textOf(value)) ? Number(value) : undefined;
}

/** Values as one hidden field, which a browser sends back to the byte. */
export function packed(data: JsonObject): string {
	return Buffer.from(JSON.stringify(data)).toString('base64url');
}

/** The requests that a form names. A tick has a name of its own: see `_tick.eta`. */
export function idsIn(form: JsonObject): string[] {
	const ticks = Object.keys(form).filter((name) => name.startsWith('tick-'));
	return listOf(['id', ...ticks].flatMap((name) => form[name]));
}
