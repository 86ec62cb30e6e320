import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';

export type Form = { Body: JsonObject | undefined };

const MAX_COMMENT = 2000;

/** A browser sends each line break as CRLF, whatever the field held. */
export function typedText(value: unknown): string {
	return textOf(value).replace(/\r\n?/g, '\n');
}

export function commentIn(form: JsonObject): string {
	const comment = typedText(form.comment);
	if (comment.length <= MAX_COMMENT) return comment;
	throw new HermesError('VALIDATION_ERROR', `A reason has at most ${MAX_COMMENT} characters.`);
}

export function listOf(value: unknown): string[] {
	return [...new Set([value].flat().map(textOf))].filter(Boolean);
}
