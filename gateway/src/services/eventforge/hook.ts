import { json } from 'node:stream/consumers';
import { messageOf } from '../../../../core/error';
import { isObject, sha256, textOf } from '../../../../core/json';
import { withGateway } from '../../commands/shell';
import { contextOf, EVENTS_PER_TURN, TURN_WAITS_MS } from './context';
import { readList, verifiedEvents } from './lists';
import { markSeen, unseenBy } from './seen';
import type { Plane } from './settings';

/** The session of an agent task's turn, whose briefing already has its events. */
const TASK_SESSION = /^ses_[0-9a-f]{26}$/;

async function giveContext(plane: Plane, session: string): Promise<void> {
	if (!session) throw new Error('The input has no session_id.');
	if (TASK_SESSION.test(session)) return;
	const verified = await verifiedEvents(plane, TURN_WAITS_MS);
	const who = `session:${sha256(session)}`;
	await withGateway(async ({ db }) => {
		const events = (await unseenBy(db, who, verified)).slice(0, EVENTS_PER_TURN);
		if (events.length === 0) return;
		await db.transaction((tx) => markSeen(tx, who, events));
		console.log(JSON.stringify({ context: contextOf(events) }));
	});
}

/** A shell hook of Hermes Agent. It decides nothing, and no fault may cost the agent its turn. */
export async function hook(findPlane: () => Promise<Plane>): Promise<void> {
	try {
		// The parser's own message would quote the conversation.
		const input = await json(process.stdin).catch(() => undefined);
		if (!isObject(input)) throw new Error('The input is not a JSON object.');
		const event = input.hook_event_name;
		// `/health` also answers a wrong token or host name.
		if (event === 'on_session_start')
			await readList(await findPlane(), '/workflows', TURN_WAITS_MS);
		if (event === 'pre_llm_call') await giveContext(await findPlane(), textOf(input.session_id));
	} catch (error) {
		console.error(messageOf(error));
	}
}
