import { isObject, textOf, type Json, type JsonObject } from '../../../../core/json';

type Leaf = { path: string[]; value: Json };

const ADDRESS = /^(?:https?|git|ssh):\/\/\S*$|^git@\S*$/;
const MACHINE_FIELD = /^(?:node_id|gravatar_id|_links|reactions)$/;
/** What a person would read first comes first. */
const TELLING = [
	/^(?:title|action|summary)$/,
	/^(?:body|message|text)$/,
	/^(?:name|state|status|conclusion|number|description|culprit|ref)$/,
];
/** The same in most events, or about someone other than the event's subject. */
const BACKGROUND =
	/^(?:repository|repo|organization|sender|installation|enterprise|owner|app|milestone|labels|assignees?)$/;
const MOST_LEAVES = 5000;

/** Without web addresses and empty fields, which are most of a GitHub payload. */
function pruned(value: Json | undefined): Json | undefined {
	if (Array.isArray(value)) return value.map(pruned).filter((entry) => entry !== undefined);
	if (!isObject(value)) return value === null || ADDRESS.test(textOf(value)) ? undefined : value;
	const entries = Object.entries(value).filter(([name]) => !MACHINE_FIELD.test(name));
	return Object.fromEntries(entries.map(([name, inner]) => [name, pruned(inner)]));
}

function leavesOf(value: Json | undefined, path: string[] = []): Leaf[] {
	if (typeof value !== 'object') return value === undefined ? [] : [{ path, value }];
	return Object.entries(value ?? {}).flatMap(([name, inner]) => leavesOf(inner, [...path, name]));
}

function rankOf({ path }: Leaf): number {
	const telling = TELLING.findIndex((names) => names.test(path.at(-1) ?? ''));
	const isBackground = path.some((name) => BACKGROUND.test(name));
	// What was just written in a comment or review matters more than what it was written under.
	const isOld = path[0] === 'changes' ? 250 : /^(?:comment|review|answer)$/.test(path[0]) ? 0 : 1;
	return (
		(isBackground ? 1000 : 0) +
		(telling < 0 ? TELLING.length : telling) * 100 +
		path.length * 2 +
		isOld
	);
}

/** At most about `room` characters of a payload. If it does not fit, the telling fields, by their paths. */
function excerptOf(payload: Json | undefined, room: number): Json {
	const whole = pruned(payload) ?? null;
	if (JSON.stringify(whole).length <= room) return whole;
	const ranked = leavesOf(whole)
		.slice(0, MOST_LEAVES)
		.map((leaf) => ({ ...leaf, rank: rankOf(leaf) }));
	const longest = Math.floor(room / 2);
	const picked: Array<[string, Json]> = [];
	let left = room;
	for (const { path, value } of ranked.sort((one, other) => one.rank - other.rank)) {
		const name = path.join('.');
		const most = Math.min(longest, left - name.length - 10);
		const isLong = typeof value === 'string' && value.length > most;
		if (most < 12) break;
		const shown = isLong ? `${value.slice(0, most).toWellFormed()}…` : value;
		picked.push([name, shown]);
		left -= name.length + JSON.stringify(shown).length + 4;
	}
	return Object.fromEntries(picked);
}

/** An event with only `room` characters of its payload. */
export function shortEvent(event: JsonObject, room: number): JsonObject {
	const { id, provider, topic, repository, receivedAt, signatureStatus, payload, payloadWithheld } =
		event;
	const excerpt = payloadWithheld ? { payloadWithheld } : { payload: excerptOf(payload, room) };
	return { id, provider, topic, repository, receivedAt, signatureStatus, ...excerpt };
}
