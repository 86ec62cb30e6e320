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

const VISIBLE = String.raw`[\p{L}\p{M}\p{N}\p{P}\p{S}]`;
const JOINING = String.raw`[\p{scx=Arab}\p{scx=Deva}\p{scx=Beng}\p{scx=Mlym}\p{scx=Sinh}\p{scx=Knda}\p{scx=Telu}]`;

/** Where such a character is ordinary: in an emoji, as a space between words, or in a script that needs joiners. */
const ORDINARY = [
	String.raw`\p{RGI_Emoji}`,
	String.raw`(?<=${VISIBLE})[\u00a0\u2009\u202f\u3000](?=${VISIBLE})`,
	String.raw`(?<=${JOINING})[\u200c\u200d](?=${JOINING})`,
];
const ORDINARY_OR_HIDDEN = new RegExp(`(${ORDINARY.join('|')})|${HIDDEN.source}`, 'gv');

/** With a marker for each character that a reader would miss. */
export function withMarkers(text: string): string {
	if (text.search(HIDDEN) < 0) return text;
	return text.replace(
		ORDINARY_OR_HIDDEN,
		(character, ordinary?: string) => ordinary ?? markerOf(character),
	);
}

export function hasHidden(text: string): boolean {
	return withMarkers(text) !== text;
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
