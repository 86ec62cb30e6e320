import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../../../core/retry';
import type { Gateway } from '../../flows/gateway';
import { monotonic } from '../../platform/clock';
import { keepLease, type Lease, type LeaseGrant } from '../../platform/lease';
import { takeLease } from '../../records/leases';
import { logTelegramFailure, openBot, RETRY_PACE, retryAfterMs, type Bot } from './bot';
import { syncWebhook, poll } from './listen';
import { send } from './messages';
import { queueUnshownRequests } from './notices';
import { nextQuestionPart } from './questions';

const LOOK_MS = 250;

function rest(milliseconds: number, signal: AbortSignal): Promise<void> {
	return sleep(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Runs `step` until it gives 'done' or is stopped, and waits out its failures. */
async function keepTrying(
	gateway: Gateway,
	stop: AbortSignal,
	step: () => Promise<unknown>,
): Promise<void> {
	for (let failingSince: number | undefined; !stop.aborted; ) {
		try {
			if ((await step()) === 'done') return;
			failingSince = undefined;
		} catch (error) {
			if (stop.aborted) return;
			logTelegramFailure(gateway, error);
			const backoff = backoffMs(RETRY_PACE, monotonic() - (failingSince ??= monotonic()));
			await rest(Math.max(retryAfterMs(error), backoff), stop);
		}
	}
}

async function listen(gateway: Gateway, bot: Bot, lease: Lease, stop: AbortSignal): Promise<void> {
	await keepTrying(gateway, stop, () => syncWebhook(gateway, bot, stop).then(() => 'done'));
	if (bot.settings.webhook_secret) return;
	await keepTrying(gateway, stop, async () =>
		gateway.config.telegram === bot.settings ? poll(gateway, bot, lease, stop) : 'done',
	);
}

/** Each chat has its own loop, so that one that has blocked the bot holds up no other. */
function sendQuestions(
	gateway: Gateway,
	bot: Bot,
	lease: Lease,
	chat: number,
	stop: AbortSignal,
): Promise<void> {
	return keepTrying(gateway, stop, async () => {
		const next = await nextQuestionPart(gateway, bot, chat);
		await (next ? send(lease, bot, next) : rest(LOOK_MS, stop));
	});
}

/** Works until the gateway stops, the lease is lost or the config is reloaded. */
async function serveBot(
	gateway: Gateway,
	bot: Bot,
	grant: LeaseGrant,
	stop: AbortSignal,
): Promise<void> {
	const lease = keepLease(gateway.db, grant);
	const serving = new AbortController();
	const { settings } = bot;
	const loops = [
		listen(gateway, bot, lease, serving.signal),
		keepTrying(gateway, serving.signal, () =>
			queueUnshownRequests(gateway, bot).then(() => 'done'),
		),
		...settings.chats.map((chat) => sendQuestions(gateway, bot, lease, chat, serving.signal)),
	];
	try {
		while (!stop.aborted && gateway.config.telegram === settings) {
			await lease.confirm();
			await rest(LOOK_MS, stop);
		}
	} finally {
		serving.abort();
		await Promise.all(loops);
		lease.end();
	}
}

/** One process at a time polls and sends questions for a bot. The others come here until it is free. */
export async function serveTelegram(gateway: Gateway, stop: AbortSignal): Promise<void> {
	const { db, config } = gateway;
	if (!config.telegram) return;
	const bot = await openBot(config.telegram);
	const grant = await db.transaction((tx) => takeLease(tx, 'telegram', bot.id));
	if (grant) await serveBot(gateway, bot, grant, stop).finally(() => db.transaction(grant.release));
}
