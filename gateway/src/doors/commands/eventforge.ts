import { json } from 'node:stream/consumers';
import type { Command } from 'commander';
import { messageOf } from '../../../../core/error';
import { isObject, sha256, textOf } from '../../../../core/json';
import { EVENTS_PER_TURN, eventsInWords, TURN_WAITS_MS } from '../../flows/eventforge/briefing';
import { markSeen, unseenBy } from '../../records/eventforge';
import { readList, verifiedEvents } from '../../services/eventforge/lists';
import { planeOf, settings, type Plane } from '../../services/eventforge/settings';
import { describeEvent, describeEvents, describeStatus } from '../words/eventforge';
import type { Shell } from './shell';

async function findPlane({ configure }: Shell): Promise<Plane> {
	const plane = planeOf((await configure()).config);
	if (!plane) throw new Error('Set services.eventforge in the file that HERMES_CONFIG names.');
	return plane;
}

/** The session of an agent task's turn, whose briefing already has its events. */
const TASK_SESSION = /^ses_[0-9a-f]{26}$/;

async function giveEvents(shell: Shell, plane: Plane, session: string): Promise<void> {
	if (!session) throw new Error('The input has no session_id.');
	if (TASK_SESSION.test(session)) return;
	const verified = await verifiedEvents(plane, TURN_WAITS_MS);
	const who = `session:${sha256(session)}`;
	await shell.withGateway(async ({ db }) => {
		const events = (await unseenBy(db, who, verified)).slice(-EVENTS_PER_TURN);
		if (events.length === 0) return;
		await db.transaction((tx) => markSeen(tx, who, events));
		console.log(JSON.stringify({ context: eventsInWords(events) }));
	});
}

type HookOptions = { eventforge?: string; workspace?: string; seen?: string };

/** With flags it reads no config, whose secrets the agent must not have. */
async function planeForHook(
	shell: Shell,
	{ eventforge, workspace, seen }: HookOptions,
): Promise<Plane> {
	if (seen) process.env.HERMES_DATABASE_URL = seen;
	if (!eventforge) return findPlane(shell);
	delete process.env.HERMES_CONFIG;
	return settings.parse({ base_url: eventforge, workspace_id: workspace });
}

/** A shell hook of Hermes Agent. It decides nothing, and no fault may cost the agent its turn. */
async function hook(shell: Shell, options: HookOptions): Promise<void> {
	try {
		// The parser's own message would quote the conversation.
		const input = await json(process.stdin).catch(() => undefined);
		if (!isObject(input)) throw new Error('The input is not a JSON object.');
		const event = input.hook_event_name;
		// `/health` also answers a wrong token or host name.
		if (event === 'on_session_start')
			await readList(await planeForHook(shell, options), '/workflows', TURN_WAITS_MS);
		if (event === 'pre_llm_call')
			await giveEvents(shell, await planeForHook(shell, options), textOf(input.session_id));
	} catch (error) {
		console.error(messageOf(error));
	}
}

export function eventforgeCommands(program: Command, shell: Shell): void {
	const group = program.command('eventforge').description('read from EventForge');
	group
		.command('status')
		.description('say whether it is up, and what waits there')
		.action(async () => console.log(await describeStatus(await findPlane(shell))));
	group
		.command('events')
		.description('list the newest events')
		.action(async () => console.log(await describeEvents(await findPlane(shell))));
	group
		.command('replay <id>')
		.description('print a stored event and its audit lines; runs nothing')
		.action(async (id: string) => console.log(await describeEvent(await findPlane(shell), id)));
	program
		.command('hook')
		.description('give verified EventForge events to a Hermes Agent, as its shell hook')
		.option('--eventforge <url>', 'where it runs, in place of a config')
		.option('--workspace <id>', 'the workspace to read')
		.option('--seen <file>', 'where to note which session has had which event')
		.action((options: HookOptions) => hook(shell, options));
}
