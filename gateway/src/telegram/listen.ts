import type { Api } from 'grammy';
import type { Gateway } from '../gateway';
import { publicUrlOf } from '../settings';
import { first } from '../store/database';
import { openBot, type Bot } from './bot';
import { receive } from './receive';
import { WEBHOOK_PATH } from './webhook';

/** grammY declares a polyfill's type, and takes the real one. */
type Signal = Parameters<Api['getUpdates']>[1];

const POLL_SECONDS = 25;
const allowed_updates = ['message', 'callback_query'] as const;

/** Sets or removes our webhook. Another program's is left alone when we poll. */
export async function chooseMode(gateway: Gateway, bot: Bot, stop: AbortSignal): Promise<void> {
	const url = publicUrlOf(gateway.settings) + WEBHOOK_PATH;
	const { webhook_secret: secret_token } = bot.settings;
	// One connection keeps the updates in order.
	const options = { secret_token, allowed_updates, max_connections: 1 };
	if (secret_token) await bot.api.setWebhook(url, options, stop as Signal);
	else if ((await bot.api.getWebhookInfo(stop as Signal)).url === url)
		await bot.api.deleteWebhook();
}

/** Asking with a higher offset confirms an update, so the offset moves only once it is handled. */
export async function poll(gateway: Gateway, bot: Bot, stop: AbortSignal): Promise<void> {
	const { db } = gateway;
	const stored = 'SELECT next_update FROM telegram_bots WHERE id = ?';
	const offset = (await first<{ next_update: number }>(db, stored, bot.id))?.next_update;
	const { api } = await openBot(bot.settings, POLL_SECONDS + 10);
	const query = { offset, timeout: POLL_SECONDS, allowed_updates };
	for (const update of await api.getUpdates(query, stop as Signal)) {
		// After a reload, other people may be heard.
		if (stop.aborted || gateway.config.telegram !== bot.settings) return;
		await receive(gateway, bot, update);
		const text = 'UPDATE telegram_bots SET next_update = ? WHERE id = ?';
		await db.transaction((tx) => tx.run(text, update.update_id + 1, bot.id));
	}
}
