const ENTITIES: Record<string, string> = {
	'&': '&amp;',
	'<': '&lt;',
	'>': '&gt;',
	'"': '&quot;',
	"'": '&#39;',
};

// The marker's own bracket is on the list, so that no text can pass for a marker.
const HIDDEN = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc⟦]/gu;
const MARKER = /⟦U\+((?:10|[\dA-F])?[\dA-F]{4})⟧/g;

function markerOf(character: string): string {
	return `⟦U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}⟧`;
}

export function hasHidden(text: string): boolean {
	return text.search(HIDDEN) >= 0;
}

/** With a marker for each character that a reader would miss. */
export function withMarkers(text: string): string {
	return text.replace(HIDDEN, markerOf);
}

/** Text with markers, for any place in a page. */
export function visibleText(value: unknown): string {
	return withMarkers(String(value)).replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

/** The same with the markers highlighted, so not for an attribute or a form field. */
export function highlightedText(value: unknown): string {
	return visibleText(value).replace(/(?:⟦U\+[\dA-F]{4,6}⟧)+/g, '<mark>$&</mark>');
}

/** Turns the markers that come back in a form into their characters again. */
export function withoutMarkers(text: string): string {
	return text.replace(MARKER, (_marker, hex: string) => String.fromCodePoint(parseInt(hex, 16)));
}

/** CRLF if the text uses nothing else. In mixed text, a CR is shown as a marker. */
export function lineBreakOf(text: string): string {
	return text.includes('\r\n') && !/(?<!\r)\n|\r(?!\n)/.test(text) ? '\r\n' : '\n';
}
