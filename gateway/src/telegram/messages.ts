import type { InlineKeyboardButton } from 'grammy/types';
import type { Gateway } from '../gateway';
import { first, insert } from '../store/database';
import { PLAIN, type Bot } from './bot';

/** A message of ours that a person can reply to or press. */
export type MessageRow = {
	bot: string;
	chat_id: number;
	message_id: number;
	/** The task or the approval. */
	record_id: string;
	/** The question's id, or the fingerprint of the action. */
	subject: string;
	parts_left: number;
	can_approve: 0 | 1;
};

export type Outgoing = Omit<MessageRow, 'bot' | 'message_id'> & {
	text: string;
	buttons?: InlineKeyboardButton[];
};

export const IN_CHAT = 'SELECT 1 FROM telegram_messages m WHERE m.bot = ? AND m.chat_id = ?';

const sending = new Set<Promise<void>>();

async function sendAndStore({ db }: Gateway, bot: Bot, outgoing: Outgoing): Promise<void> {
	const { text, buttons, ...row } = outgoing;
	const { message_id } = await bot.api.sendMessage(row.chat_id, text, {
		...PLAIN,
		reply_markup: buttons && { inline_keyboard: [buttons] },
	});
	await db.transaction((tx) =>
		insert(tx, 'telegram_messages', { ...row, bot: bot.id, message_id }),
	);
}

export function send(gateway: Gateway, bot: Bot, outgoing: Outgoing): Promise<void> {
	const sent = sendAndStore(gateway, bot, outgoing).finally(() => sending.delete(sent));
	sending.add(sent);
	return sent;
}

/** An answer can arrive before the message that it answers has been stored. */
export async function waitForSends(): Promise<void> {
	await Promise.allSettled(sending);
}

export function findMessage(
	{ db }: Gateway,
	bot: Bot,
	message: { chat: { id: number }; message_id: number },
): Promise<MessageRow | undefined> {
	const text = 'SELECT * FROM telegram_messages WHERE bot = ? AND chat_id = ? AND message_id = ?';
	return first<MessageRow>(db, text, bot.id, message.chat.id, message.message_id);
}
