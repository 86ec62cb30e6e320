import type { Courier } from '../../flows/events/deliverEvents';
import type { Gateway } from '../../flows/gateway';
import type { SlackSettings } from '../../platform/config/notices';
import type { Lease } from '../../platform/lease';
import { findSlackMessage, storeSlackMessage, type Notice } from '../../records/notices';
import { LEAD_IN, topicOf } from '../words/chat';
import { openSlack, slackCause } from './client';
import { messageAbout } from './message';

const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

/** Refusals of one message. Any other is about the channel or the token, which someone can put right. */
const FINAL =
	/^(invalid_blocks|msg_too_long|msg_blocks_too_long|message_not_found|cant_update_message|edit_window_closed)/;

async function show(
	gateway: Gateway,
	settings: SlackSettings,
	channel: string,
	{ kind, id }: Notice,
	lease: Lease,
): Promise<void> {
	const topic = await topicOf(gateway.db, id);
	const shown = await findSlackMessage(gateway.db, id, channel);
	if (!topic || !shown) return;
	const { chat } = await openSlack(settings);
	const message = await messageAbout(gateway, id, topic);
	await lease.confirm();
	if (!shown.ts || !shown.channel_id) {
		if (topic.waiting === 0) return;
		const posted = await chat.postMessage({
			channel,
			...message,
			text: LEAD_IN[kind],
			...NO_PREVIEWS,
		});
		return lease.whileHeld((tx) =>
			storeSlackMessage(tx, {
				...shown,
				channel_id: posted.channel ?? channel,
				ts: posted.ts ?? null,
			}),
		);
	}
	await chat.update({ channel: shown.channel_id, ts: shown.ts, ...message });
	if (topic.waiting > 0 && (kind === 'reminder' || kind === 'escalation'))
		await chat.postMessage({
			channel: shown.channel_id,
			thread_ts: shown.ts,
			reply_broadcast: true,
			text: `${LEAD_IN[kind]}.`,
		});
}

/** Posts the record's message in the channel, or brings it up to date. */
export const postToSlack: Courier = async (gateway, channel, notice, lease) => {
	if (!gateway.config.slack) return undefined;
	try {
		await show(gateway, gateway.config.slack, channel, notice, lease);
		return undefined;
	} catch (error) {
		const [cause, { retryAfter = 0 }] = [slackCause(error), error as { retryAfter?: number }];
		return FINAL.test(cause) ? { cause, isFinal: true } : { cause, restMs: retryAfter * 1000 };
	}
};
