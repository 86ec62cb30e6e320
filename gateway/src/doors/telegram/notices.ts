import { messageOf } from '../../../../core/error';
import type { Courier } from '../../flows/events/deliverEvents';
import { inboxUrlOf } from '../../records/approvals/row';
import { LEAD_IN, topicOf } from '../words/chat';
import { openBot, NO_PREVIEWS, retryAfterMs } from './bot';

/** A batch, a reminder or an escalation, as a line with a link. */
export const tellTelegram: Courier = async (gateway, chat, { kind, id }, lease) => {
	const { telegram } = gateway.config;
	const topic = await topicOf(gateway.db, id);
	if (!telegram?.chats.includes(Number(chat)) || !topic?.waiting) return undefined;
	const { api } = await openBot(telegram);
	await lease.confirm();
	return api
		.sendMessage(
			Number(chat),
			`${LEAD_IN[kind]}: ${topic.heading.slice(0, 2000).toWellFormed()}\nInbox: ${inboxUrlOf(gateway, id)}`,
			NO_PREVIEWS,
		)
		.then(
			() => undefined,
			(error: unknown) => ({
				cause: gateway.redact(messageOf(error)),
				restMs: retryAfterMs(error),
			}),
		);
};
