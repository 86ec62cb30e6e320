import type { Message } from 'grammy/types';
import { forgetTask, rememberTask } from '../../flows/agentTasks/control';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { findOpenTasks, findStalledTasks } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import { emit } from '../../records/events';
import { everyoneIn } from '../../records/subscriptions';
import { findMessage } from '../../records/telegram';
import { planeOf } from '../../services/eventforge/settings';
import { answerInChat } from '../words/eventforge';
import type { Bot } from './bot';
import { answerQuestion, taskLabel, repliedTo } from './questions';

const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+|$)/;
const HELP = `Use Reply on a question to answer it.
/load starts the n8n workflows that listen for it, with any text after it.
/forget starts a task again, with only its actions left in its history.
/remember picks a task up again, with its history.`;

/** `candidates` find the tasks to look among when none is named, the likeliest first. */
const TASK_COMMANDS = {
	forget: {
		act: forgetTask,
		candidates: [findOpenTasks],
		done: 'starts again without its history',
	},
	remember: {
		act: rememberTask,
		candidates: [findStalledTasks, findOpenTasks],
		done: 'is picked up again',
	},
};

async function load(gateway: Gateway, message: Message, text: string): Promise<string> {
	const { chat, from, message_id } = message;
	let isHeard = false;
	await gateway.db.transaction((tx) =>
		emit(tx, gateway, 'telegram.load', everyoneIn('production'), () => {
			isHeard = true;
			return { text, chat_id: chat.id, user_id: from?.id ?? null, message_id };
		}),
	);
	return isHeard ? 'Sent to n8n.' : 'No workflow listens for /load, so nothing was started.';
}

async function findCandidates(
	{ db }: Gateway,
	candidates: Array<typeof findOpenTasks>,
): Promise<TaskRow[]> {
	for (const find of candidates) {
		const tasks = await find(db);
		if (tasks.length > 0) return tasks;
	}
	return [];
}

/** Acts on a message, and gives what to tell the person. */
export async function readMessage(
	gateway: Gateway,
	bot: Bot,
	caller: Caller,
	message: Message,
): Promise<string | undefined> {
	const written = message.text?.trim() ?? '';
	const [start, command, addressee] = COMMAND.exec(written) ?? [];
	if (!start) return answerQuestion(gateway, bot, caller, message);
	if (addressee && addressee.toLowerCase() !== (await bot.api.getMe()).username.toLowerCase())
		return undefined;
	const name = command.toLowerCase();
	const rest = written.slice(start.length);
	const original = repliedTo(message);
	if (name === 'load') return load(gateway, message, rest);
	const plane = planeOf(gateway.config);
	if (name === 'eventforge' && plane) return answerInChat(plane, rest);
	// An answer can be a path, such as /tmp.
	if (name !== 'forget' && name !== 'remember')
		return original ? answerQuestion(gateway, bot, caller, message) : HELP;

	const { act, candidates, done } = TASK_COMMANDS[name];
	const actOn = async (id: string): Promise<string> =>
		`Task ${taskLabel(await act(gateway, caller, id))} ${done}.`;
	if (rest) return actOn(/agt_\w+/.exec(rest)?.[0] ?? rest);
	if (original) {
		const asked = await findMessage(gateway.db, bot.id, original);
		if (asked?.record_id.startsWith('agt_')) return actOn(asked.record_id);
		return `That message is not a question of the agent. Send /${name} with the task's id.`;
	}
	const tasks = await findCandidates(gateway, candidates);
	if (tasks.length === 0) return 'No task is open.';
	if (tasks.length === 1) return actOn(tasks[0].id);
	return [`Which task? Send /${name} with its id:`, ...tasks.map(taskLabel)].join('\n');
}
