import { invalidData } from '../../../core/error';
import type { Json, JsonObject } from '../../../core/json';

function isBlank(value: Json | undefined): boolean {
	if (typeof value === 'object') return Object.values(value ?? {}).every(isBlank);
	return String(value ?? '').trim() === '';
}

/**
 * Refuses an action that has nothing where its content belongs, and text in a field that is not
 * sent. It would go out empty and count as done, and to send that field in its place would be a guess.
 */
export function checkNotMisplaced(
	field: string,
	content: Json | undefined,
	unsent: JsonObject,
): void {
	if (!isBlank(content)) return;
	const [name] =
		Object.entries(unsent).find(
			([, value]) => ['string', 'object'].includes(typeof value) && !isBlank(value),
		) ?? [];
	if (name === undefined) return;
	throw invalidData(
		`data.${field} is empty, and data.${name.slice(0, 100).toWellFormed()} would not be sent. Put the content in data.${field}, or leave the other field out.`,
	);
}
