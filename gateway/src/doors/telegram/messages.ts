import type { InlineKeyboardButton } from 'grammy/types';
import type { Lease } from '../../platform/lease';
import { storeMessage, type MessageRow } from '../../records/telegram';
import { NO_PREVIEWS, type Bot } from './bot';

export type Outgoing = Omit<MessageRow, 'bot' | 'message_id'> & {
	text: string;
	buttons?: InlineKeyboardButton[];
};

const sending = new Set<Promise<void>>();

async function sendAndStore(lease: Lease, bot: Bot, outgoing: Outgoing): Promise<void> {
	const { text, buttons, ...row } = outgoing;
	await lease.confirm();
	const { message_id } = await bot.api.sendMessage(row.chat_id, text, {
		...NO_PREVIEWS,
		reply_markup: buttons && { inline_keyboard: [buttons] },
	});
	await lease.whileHeld((tx) => storeMessage(tx, { ...row, bot: bot.id, message_id }));
}

export function send(lease: Lease, bot: Bot, outgoing: Outgoing): Promise<void> {
	const sent = sendAndStore(lease, bot, outgoing).finally(() => sending.delete(sent));
	sending.add(sent);
	return sent;
}

/** An answer can arrive before the message that it answers has been stored. */
export async function waitForSends(): Promise<void> {
	await Promise.allSettled(sending);
}
