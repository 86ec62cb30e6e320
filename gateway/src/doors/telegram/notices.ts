import type { GrammyError } from 'grammy';
import { messageOf } from '../../../../core/error';
import { isForTelegram } from '../../flows/approvals/notify';
import type { Courier } from '../../flows/events/deliverEvents';
import type { Gateway } from '../../flows/gateway';
import type { Lease } from '../../platform/lease';
import { inParts } from '../../records/approvals/lists';
import { inboxUrlOf } from '../../records/approvals/row';
import { enqueueNotice, type Notice } from '../../records/notices';
import { findUnshownRequests, subjectsShown } from '../../records/telegram';
import { LEAD_IN, topicOf } from '../words/chat';
import { requestMessage } from './approvals';
import {
	logTelegramFailure,
	NO_PREVIEWS,
	openBot,
	RETRY_PACE,
	retryAfterMs,
	type Bot,
} from './bot';
import { send } from './messages';

async function show(
	gateway: Gateway,
	bot: Bot,
	chat_id: number,
	{ kind, id }: Notice,
	lease: Lease,
): Promise<'sent' | 'needless'> {
	const topic = await topicOf(gateway.db, id);
	if (!topic?.waiting) return 'needless';
	if (topic.batch || kind === 'reminder' || kind === 'escalation') {
		const text = `${LEAD_IN[kind]}: ${topic.heading.slice(0, 2000).toWellFormed()}\nInbox: ${inboxUrlOf(gateway, id)}`;
		await lease.confirm();
		await bot.api.sendMessage(chat_id, text, NO_PREVIEWS);
		return 'sent';
	}
	const message = await requestMessage(gateway, topic.requests[0], chat_id);
	const shown = await subjectsShown(gateway.db, { bot: bot.id, chat_id }, id);
	// An update is only for a chat whose message now shows other data, or another reason, than the request has.
	if (shown.includes(message.subject) || (kind === 'update' && shown.length === 0))
		return 'needless';
	if (!bot.settings.users.some(({ approver }) => approver)) return 'needless';
	await send(lease, bot, message);
	return 'sent';
}

/** A request goes whole, with buttons. A batch, a reminder or an escalation is a line with a link. */
export const tellTelegram: Courier = async (gateway, chat, notice, lease) => {
	const { telegram } = gateway.config;
	if (!telegram?.chats.includes(Number(chat))) return 'needless';
	try {
		return await show(gateway, await openBot(telegram), Number(chat), notice, lease);
	} catch (error) {
		logTelegramFailure(gateway, error);
		const cause = gateway.redact(messageOf(error));
		const { error_code: code, description = '' } = error as Partial<GrammyError>;
		// Telegram answers 404 to a token of the wrong shape.
		if (code === 401 || code === 404) return { cause, holds: 'channel', isLasting: true };
		const isLasting = code === 403 || /chat not found|upgraded|rights/.test(description);
		return { cause, holds: 'address', isLasting, askedMs: retryAfterMs(error), pace: RETRY_PACE };
	}
};

/** Runs when a bot starts, since a chat that is new to the config has had no notice of what waits already. */
export async function queueUnshownRequests(gateway: Gateway, bot: Bot): Promise<void> {
	const { db } = gateway;
	for (const chat_id of bot.settings.chats) {
		for await (const rows of inParts(db, await findUnshownRequests(db, { bot: bot.id, chat_id })))
			await db.transaction(async (tx) => {
				for (const { id } of rows.filter((row) => isForTelegram(gateway, row)))
					await enqueueNotice(tx, 'telegram', String(chat_id), { kind: 'request', id });
			});
	}
}
