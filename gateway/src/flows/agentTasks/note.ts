/** The history goes into every later turn, and a small model's context is short. */
export const LONGEST_NOTE = 4000;

/** Fit for a TEXT column. */
export function storable(text: string): string {
	return text.toWellFormed().replaceAll('\0', '');
}

export function note(text: string, longest = LONGEST_NOTE): string {
	return storable(text.length > longest ? `${text.slice(0, longest)}…` : text);
}
