import type { Update } from 'grammy/types';
import type { Gateway } from '../../flows/gateway';
import type { TelegramUser } from '../../platform/config/telegram';
import { isRefusal } from '../../platform/database/database';
import { readPress } from './approvals';
import { logTelegramFailure, NO_PREVIEWS, type Bot } from './bot';
import { readMessage } from './commands';
import { waitForSends } from './messages';
import { handleOnce } from './handleOnce';
import { splitText } from './text';

const LONGEST_PRESS_ANSWER = 200;

function senderOf({ settings }: Bot, update: Update): TelegramUser | undefined {
	const chat = (update.message ?? update.callback_query?.message)?.chat;
	const from = (update.message ?? update.callback_query)?.from;
	if (!settings.chats.some((id) => id === chat?.id)) return undefined;
	return settings.users.find(({ id }) => id === from?.id);
}

async function act(
	gateway: Gateway,
	bot: Bot,
	user: TelegramUser,
	{ message, callback_query: press }: Update,
): Promise<string | undefined> {
	await waitForSends();
	// The role reaches every task. Deciding an approval takes a linked approver.
	const caller = { name: user.approver ?? `telegram:${user.id}`, role: 'approver' } as const;
	try {
		if (press) return await readPress(gateway, bot, user, press);
		return message && (await readMessage(gateway, bot, caller, message));
	} catch (error) {
		if (isRefusal(error)) return error.message;
		throw error;
	}
}

async function tell({ api }: Bot, update: Update, answer = ''): Promise<void> {
	const { message, callback_query: press } = update;
	if (press) {
		const [text] = splitText(answer, LONGEST_PRESS_ANSWER);
		await api.answerCallbackQuery(press.id, { text });
	} else if (message && answer)
		await api.sendMessage(message.chat.id, splitText(answer)[0], NO_PREVIEWS);
}

/** If this throws, Telegram has to deliver the update again. */
export async function receive(gateway: Gateway, bot: Bot, update: Update): Promise<void> {
	const user = senderOf(bot, update);
	const answer =
		user &&
		(await handleOnce(gateway, bot, update.update_id, (door) => act(door, bot, user, update)));
	await tell(bot, update, answer).catch((error: unknown) => logTelegramFailure(gateway, error));
}
