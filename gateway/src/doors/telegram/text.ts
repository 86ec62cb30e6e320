export const LONGEST_MESSAGE = 4096;

const characters = new Intl.Segmenter();

/** Where the character that crosses the limit starts. One longer than the limit is cut between code points. */
function cutAt(text: string, limit: number): number {
	const crossing = characters.segment(text.slice(0, limit + 2)).containing(limit);
	if (!crossing) return text.length;
	return crossing.index || limit - Number(/[\udc00-\udfff]/.test(text[limit]));
}

/** Telegram refuses half a surrogate pair, and a message of only white space. */
export function splitText(text: string, limit = LONGEST_MESSAGE): string[] {
	const parts: string[] = [];
	for (let rest = text.toWellFormed(); rest; ) {
		const end = cutAt(rest, limit);
		parts.push(rest.slice(0, end));
		rest = rest.slice(end);
	}
	return parts.filter((part) => part.trim());
}

export function gistOf(text: string): string {
	const [start = '', more] = splitText(text.trim().slice(0, 200).replace(/\s+/g, ' '), 80);
	return more ? `${start}…` : start;
}
