// EventForge's status and events as text, for the command line and Telegram.
import { HermesError } from '../../../../core/error';
import { textOf, type Json, type JsonObject } from '../../../../core/json';
import { safeJson } from '../../platform/safeJson';
import { readList } from '../../services/eventforge/lists';
import { presentEvent } from '../../services/eventforge/plane';
import type { Plane } from '../../services/eventforge/settings';

const LISTED = 20;
const LONGEST_TOPIC = 60;
/** Under the length of one Telegram message. */
const LONGEST_ANSWER = 3900;

export async function describeStatus(plane: Plane): Promise<string> {
	const [events, actions] = await Promise.all(
		['/events', '/actions'].map((path) => readList(plane, path)),
	);
	const verified = events.filter(({ signatureStatus }) => signatureStatus === 'verified');
	const pending = actions.filter((action) => action.status === 'pending');
	return `EventForge at ${plane.base_url} is up.
Events: ${events.length} (${verified.length} verified)
Pending actions: ${pending.length}`;
}

function lineFor({ id, receivedAt, signatureStatus, provider, topic }: JsonObject): string {
	const plain = (value: Json | undefined): string => safeJson(textOf(value)).slice(1, -1);
	const columns = [id, receivedAt, signatureStatus, provider].map(plain);
	return [...columns, safeJson(textOf(topic).slice(0, LONGEST_TOPIC))].join('  ');
}

export async function describeEvents(plane: Plane): Promise<string> {
	const all = await readList(plane, '/events');
	const rest = all.length > LISTED ? [`and ${all.length - LISTED} older`] : [];
	return [...all.slice(0, LISTED).map(lineFor), ...rest].join('\n') || 'There are no events.';
}

/** Only reads. The payload comes last, since a chat cuts the end off. */
export async function describeEvent(plane: Plane, id: string): Promise<string> {
	const wanted = id.trim().toLowerCase();
	const event = (await readList(plane, '/events')).find((each) => each.id === wanted);
	if (!event) throw new HermesError('NOT_FOUND', `EventForge has no event ${safeJson(id)}.`);
	const audit = (await readList(plane, '/audit'))
		.filter(({ subjectId, message }) => subjectId === wanted || textOf(message).includes(wanted))
		.reverse();
	return safeJson({ audit, event: presentEvent(event) }, 2);
}

export async function answerInChat(plane: Plane, words: string): Promise<string> {
	const [written, id] = words.split(/\s+/);
	const view = written.toLowerCase() || 'status';
	let answer = 'Send /eventforge status, /eventforge events or /eventforge replay ID.';
	if (view === 'status') answer = await describeStatus(plane);
	if (view === 'events') answer = await describeEvents(plane);
	if (view === 'replay' && id) answer = await describeEvent(plane, id);
	if (answer.length <= LONGEST_ANSWER) return answer;
	return `${answer.slice(0, LONGEST_ANSWER)}…\nCut short. hermes-gateway eventforge prints all of it.`;
}
