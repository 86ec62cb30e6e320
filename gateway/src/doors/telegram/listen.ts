import type { Api } from 'grammy';
import type { Gateway } from '../../flows/gateway';
import type { Lease } from '../../platform/lease';
import { publicUrlOf } from '../../platform/settings';
import { nextUpdateOf, setNextUpdate } from '../../records/telegram';
import { openBot, type Bot } from './bot';
import { receive } from './receive';
import { WEBHOOK_PATH } from './webhook';

/** grammY declares a polyfill's type, and takes the real one. */
type Signal = Parameters<Api['getUpdates']>[1];

const POLL_SECONDS = 25;
const allowed_updates = ['message', 'callback_query'] as const;

/** Sets or removes our webhook. Another program's is left alone when we poll. */
export async function syncWebhook(gateway: Gateway, bot: Bot, stop: AbortSignal): Promise<void> {
	const url = publicUrlOf(gateway.settings) + WEBHOOK_PATH;
	const { webhook_secret: secret_token } = bot.settings;
	// One connection keeps the updates in order.
	const options = { secret_token, allowed_updates, max_connections: 1 };
	if (secret_token) await bot.api.setWebhook(url, options, stop as Signal);
	else if ((await bot.api.getWebhookInfo(stop as Signal)).url === url)
		await bot.api.deleteWebhook();
}

/** Asking with a higher offset confirms an update, so the offset moves only once it is handled. */
export async function poll(
	gateway: Gateway,
	bot: Bot,
	lease: Lease,
	stop: AbortSignal,
): Promise<void> {
	await lease.confirm();
	const offset = await nextUpdateOf(gateway.db, bot.id);
	const { api } = await openBot(bot.settings, POLL_SECONDS + 10);
	const query = { offset, timeout: POLL_SECONDS, allowed_updates };
	for (const update of await api.getUpdates(query, stop as Signal)) {
		// After a reload, other people may be heard.
		if (stop.aborted || gateway.config.telegram !== bot.settings) return;
		await receive(gateway, bot, update);
		await lease.whileHeld((tx) => setNextUpdate(tx, bot.id, update.update_id + 1));
	}
}
