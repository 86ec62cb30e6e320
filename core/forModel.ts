// A model reads only so much, and pays for all of it again in each later turn.
import { isObject, textOf, type Json, type JsonObject } from './json';

const MOST_IN_ANSWER = 50_000;
const LONGEST_PURPOSE = 2000;
/** Room for any number, and for the words that count a list's other entries. */
const LEAST_ROOM = 30;
/** Of very many fields, some are shown well rather than all as stubs. */
const LEAST_SHARE = 500;
const CUT =
	'This answer is too long, and was cut: entries, fields and the ends of texts are missing. If it was a read, ask for less at a time. Do not repeat a change to see more.';

/** In bytes, as JSON. */
export const sizeOf = (value: Json | undefined): number =>
	Buffer.byteLength(JSON.stringify(value) ?? '');

export function shortened(text: string, room: number): string {
	if (sizeOf(text) <= room) return text;
	let [kept, left] = ['', room - sizeOf('…')];
	for (const character of text) {
		left -= sizeOf(character) - 2;
		if (left < 0) break;
		kept += character;
	}
	return kept && `${kept}…`;
}

/** What a tool says that it is for. */
export const shortPurpose = (text: string): string => shortened(text, LONGEST_PURPOSE);

function firstEntries(list: Json[], room: number): Json[] {
	let left = room - LEAST_ROOM;
	const fitting = list.findIndex((entry) => (left -= sizeOf(entry) + 1) < 0);
	const kept = fitting > 0 ? list.slice(0, fitting) : [within(list[0], room - LEAST_ROOM)];
	return kept.length < list.length ? [...kept, `… ${list.length - kept.length} more`] : kept;
}

/** The small fields stay whole, so that a status or a cursor outlasts the list beside it. */
function sharedOut(object: JsonObject, room: number): JsonObject {
	const sizes = Object.entries(object).map(([name, value]) => ({ name, size: sizeOf(value) }));
	const kept = new Map<string, Json>();
	let left = room - 2;
	for (const [at, { name, size }] of sizes.sort((a, b) => a.size - b.size).entries()) {
		const ofName = sizeOf(name) + 2;
		const share = Math.min(left, Math.max(left / (sizes.length - at), LEAST_SHARE)) - ofName;
		if (size === 0 || share < LEAST_ROOM) continue;
		kept.set(name, within(object[name] as Json, share));
		left -= ofName + sizeOf(kept.get(name));
	}
	const names = Object.keys(object).filter((name) => kept.has(name));
	return Object.fromEntries(names.map((name) => [name, kept.get(name)]));
}

function within(value: Json, room: number): Json {
	if (sizeOf(value) <= room) return value;
	if (room < LEAST_ROOM) return '…';
	if (Array.isArray(value)) return firstEntries(value, room);
	return isObject(value) ? sharedOut(value, room) : shortened(textOf(value), room);
}

/** A result as a model is given it. Remove secrets first, since half of one would not be found. */
export function cutForModel(answer: JsonObject): JsonObject {
	if (sizeOf(answer) <= MOST_IN_ANSWER) return answer;
	const said = { is_cut: true, note: CUT };
	const cut = sharedOut(answer, MOST_IN_ANSWER - sizeOf(said));
	return { ...cut, ...said, note: `${textOf(cut.note)} ${CUT}`.trim() };
}
