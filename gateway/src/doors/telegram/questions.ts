import type { Message } from 'grammy/types';
import { replyToTask } from '../../flows/agentTasks/control';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { findQuestionsBefore, findUnsentQuestion } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import { subjectsShown, findMessage } from '../../records/telegram';
import type { Bot } from './bot';
import type { Outgoing } from './messages';
import { gistOf, splitText } from './text';

export function taskLabel({ id, prompt }: Pick<TaskRow, 'id' | 'prompt'>): string {
	return `${id} (${gistOf(prompt)})`;
}

/** A question goes part by part, so that a failure midway repeats none. */
export async function nextQuestionPart(
	{ db }: Gateway,
	bot: Bot,
	chat_id: number,
): Promise<Outgoing | undefined> {
	const chat = { bot: bot.id, chat_id };
	const task = await findUnsentQuestion(db, chat);
	if (!task?.question_id) return undefined;
	const { id: record_id, question_id: subject } = task;
	const sent = (await subjectsShown(db, chat, record_id)).filter((shown) => shown === subject);
	const parts = splitText(`The agent asks, for task ${taskLabel(task)}:\n\n${task.question}`);
	const [text, ...rest] = parts.slice(sent.length);
	return { chat_id, record_id, subject, text, parts_left: rest.length, can_approve: 0 };
}

/** In a forum, every message counts as a reply to the start of its topic. */
export function repliedTo({ reply_to_message: original }: Message): Message | undefined {
	return original?.forum_topic_created ? undefined : (original as Message | undefined);
}

/** Passes a message on as an answer, and gives what to tell the person. */
export async function answerQuestion(
	gateway: Gateway,
	bot: Bot,
	caller: Caller,
	message: Message,
): Promise<string | undefined> {
	const { text, chat, message_id } = message;
	const original = repliedTo(message);
	// People in a group who talk to each other.
	if (original && chat.type !== 'private' && String(original.from?.id) !== bot.id) return undefined;
	if (!text) return 'Only text can be passed on to the agent.';
	const passOn = async (id: string, questionId?: string): Promise<string> =>
		`Passed on to task ${taskLabel(await replyToTask(gateway, caller, id, text, questionId))}.`;
	if (original) {
		const asked = await findMessage(gateway.db, bot.id, original);
		if (asked?.record_id.startsWith('agt_')) return passOn(asked.record_id, asked.subject);
		return 'That message is not a question of the agent, so nothing was passed on.';
	}
	const open = await findQuestionsBefore(gateway.db, { bot: bot.id, chat_id: chat.id }, message_id);
	if (open.length === 0) return 'No question is open, so nothing was passed on.';
	if (open.length === 1) return passOn(open[0].id, open[0].question_id ?? undefined);
	return [
		'Which question is that for? Send it again with Reply on the question. These are open:',
		...open.map(({ question }) => `• ${gistOf(question ?? '')}`),
	].join('\n');
}
