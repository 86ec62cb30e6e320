import { neverArrived } from '../../../../core/retry';
import type { Courier, Undelivered } from '../../flows/events/deliverEvents';
import type { Gateway } from '../../flows/gateway';
import type { SlackSettings } from '../../platform/config/notices';
import type { Lease } from '../../platform/lease';
import { findSlackMessage, storeSlackMessage, type Notice } from '../../records/notices';
import { LEAD_IN, topicOf } from '../words/chat';
import { BAD_TOKEN, openSlack, slackCause } from './client';
import { messageAbout } from './message';

const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

/** Refusals of one message. */
const FINAL =
	/^(invalid_blocks|msg_too_long|msg_blocks_too_long|message_not_found|cant_update_message|edit_window_closed|is_inactive)/;
/** Refusals of one channel, which someone can put right. */
const BAD_CHANNEL =
	/^(channel_not_found|not_in_channel|is_archived|restricted_action|no_permission|ekm_access_denied)/;
/** Slack says of these that some of the call may have succeeded. */
const IN_DOUBT = /^(fatal_error|internal_error)$/;

type SlackError = {
	retryAfter?: number;
	statusCode?: number;
	original?: { cause?: { code?: string } };
};

function undelivered(error: unknown): Undelivered {
	const cause = slackCause(error);
	const { retryAfter, statusCode = 0, original } = error as SlackError;
	if (FINAL.test(cause)) return { cause, isFinal: true };
	if (BAD_TOKEN.test(cause)) return { cause, holds: 'channel', isLasting: true };
	if (BAD_CHANNEL.test(cause)) return { cause, holds: 'address', isLasting: true };
	// Slack counts calls for the whole workspace.
	if (retryAfter !== undefined) return { cause, holds: 'channel', askedMs: retryAfter * 1000 };
	const mayHaveArrived = original
		? !neverArrived(String(original.cause?.code), false)
		: IN_DOUBT.test(cause) || (statusCode >= 500 && statusCode !== 503);
	return { cause, holds: 'address', mayHaveArrived };
}

async function show(
	gateway: Gateway,
	settings: SlackSettings,
	channel: string,
	{ kind, id }: Notice,
	lease: Lease,
): Promise<'sent' | 'needless'> {
	const topic = await topicOf(gateway.db, id);
	const shown = await findSlackMessage(gateway.db, id, channel);
	if (!topic || !shown) return 'needless';
	const { chat } = await openSlack(settings);
	const message = await messageAbout(gateway, id, topic);
	await lease.confirm();
	if (!shown.ts || !shown.channel_id) {
		if (topic.waiting === 0) return 'needless';
		const posted = await chat.postMessage({
			channel,
			...message,
			text: LEAD_IN[kind],
			...NO_PREVIEWS,
		});
		await lease.whileHeld((tx) =>
			storeSlackMessage(tx, {
				...shown,
				channel_id: posted.channel ?? channel,
				ts: posted.ts ?? null,
			}),
		);
		return 'sent';
	}
	await chat.update({ channel: shown.channel_id, ts: shown.ts, ...message });
	if (topic.waiting > 0 && (kind === 'reminder' || kind === 'escalation'))
		await chat.postMessage({
			channel: shown.channel_id,
			thread_ts: shown.ts,
			reply_broadcast: true,
			text: `${LEAD_IN[kind]}.`,
		});
	return 'sent';
}

/** Posts the record's message in the channel, or brings it up to date. */
export const postToSlack: Courier = async (gateway, channel, notice, lease) => {
	const { slack } = gateway.config;
	return slack ? show(gateway, slack, channel, notice, lease).catch(undelivered) : 'needless';
};
