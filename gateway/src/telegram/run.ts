import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from '../gateway';
import { nextApproval } from './approvals';
import { botIdOf, logTrouble, openBot, retryAfterMs, type Bot } from './bot';
import { holdBot, releaseBot, RENEW_MS } from './lease';
import { chooseMode, poll } from './listen';
import { send } from './messages';
import { nextQuestionPart } from './questions';

const LOOK_MS = 250;
const LONGEST_BACKOFF_MS = 30_000;

function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
	return sleep(milliseconds, undefined, { signal }).catch(() => undefined);
}

/** Runs `step` until it gives 'done' or is stopped, and waits out its failures. */
async function repeat(
	gateway: Gateway,
	stop: AbortSignal,
	step: () => Promise<unknown>,
): Promise<void> {
	for (let failures = 0; !stop.aborted; ) {
		try {
			if ((await step()) === 'done') return;
			failures = 0;
		} catch (error) {
			if (stop.aborted) return;
			logTrouble(gateway, error);
			const backoff = Math.min(500 * 2 ** failures++, LONGEST_BACKOFF_MS);
			await pause(Math.max(retryAfterMs(error), backoff), stop);
		}
	}
}

async function listen(gateway: Gateway, bot: Bot, stop: AbortSignal): Promise<void> {
	await repeat(gateway, stop, () => chooseMode(gateway, bot, stop).then(() => 'done'));
	if (bot.settings.webhook_secret) return;
	await repeat(gateway, stop, async () =>
		gateway.config.telegram === bot.settings ? poll(gateway, bot, stop) : 'done',
	);
}

/** Each chat has its own loop, so that one that has blocked the bot holds up no other. */
function speak(gateway: Gateway, bot: Bot, chat: number, stop: AbortSignal): Promise<void> {
	return repeat(gateway, stop, async () => {
		const next =
			(await nextQuestionPart(gateway, bot, chat)) ?? (await nextApproval(gateway, bot, chat));
		await (next ? send(gateway, bot, next) : pause(LOOK_MS, stop));
	});
}

/** Works until the gateway stops, the lease is lost or the config is reloaded. */
async function serveBot(gateway: Gateway, bot: Bot, stop: AbortSignal): Promise<void> {
	const term = new AbortController();
	const { settings } = bot;
	const loops = [
		listen(gateway, bot, term.signal),
		...settings.chats.map((chat) => speak(gateway, bot, chat, term.signal)),
	];
	try {
		while (!stop.aborted && gateway.config.telegram === settings) {
			if (!(await holdBot(gateway, bot.id))) break;
			await pause(RENEW_MS, stop);
		}
	} finally {
		term.abort();
		await Promise.all(loops);
	}
	await releaseBot(gateway, bot.id);
}

/** Gives the function that stops this, and with it a pending poll. */
export function startTelegram(gateway: Gateway): () => void {
	const stopping = new AbortController();
	const { signal } = stopping;
	void repeat(gateway, signal, async () => {
		const settings = gateway.config.telegram;
		if (settings && (await holdBot(gateway, botIdOf(settings))))
			await serveBot(gateway, await openBot(settings), signal);
		else await pause(RENEW_MS, signal);
	});
	return () => stopping.abort();
}
