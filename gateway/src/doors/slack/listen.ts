import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from '../../flows/gateway';
import { monotonic, now } from '../../platform/clock';
import { viaProxyUnlessLoopback } from '../../platform/network';
import { findRest, forgetFault, LOGIN_PACE, startRest } from '../../records/rests';
import { BAD_TOKEN, clientOptions, silentLogger, slackCause } from './client';
import { answerPress, type Interaction } from './press';

type Envelope = { body: Interaction; ack(): Promise<void> };

const CONNECT_WITHIN_MS = 20_000;
const GOODBYE_MS = 1000;
const SUBJECT = 'slack.app_token';

/**
 * Gives the function that closes the WebSockets opened since. The SDK closes only a socket of its
 * own making, and one that Slack has gone silent on would keep the process from ending.
 */
function watchSockets(): () => void {
	const sockets = new Set<Socket>();
	function note(message: unknown): void {
		const { request, socket } = message as { request: { upgrade?: string }; socket: Socket };
		if (request.upgrade === 'websocket')
			sockets.add(socket.once('close', () => sockets.delete(socket)));
	}
	subscribe('undici:client:sendHeaders', note);
	return () => {
		unsubscribe('undici:client:sendHeaders', note);
		for (const socket of sockets) socket.destroy();
	};
}

/**
 * Keeps one Socket Mode connection until it ends, the config changes or the gateway stops. Every
 * replica has its own, and Slack gives each press to one of them.
 */
export async function serveSlack(gateway: Gateway, stopped: AbortSignal): Promise<void> {
	const settings = gateway.config.slack;
	if (!settings) return;
	const { db } = gateway;
	const rest = await findRest(db, SUBJECT);
	if (rest && rest.ends_at > now()) return;
	const { SocketModeClient } = await import('@slack/socket-mode');
	// The SDK's own reconnecting throws where nothing can catch it. The scheduler comes back instead.
	const client = new SocketModeClient({
		appToken: settings.app_token,
		autoReconnectEnabled: false,
		logger: silentLogger,
		dispatcher: viaProxyUnlessLoopback(new URL(settings.api_root)),
		clientOptions: clientOptions(settings),
	});
	const trouble = (error: unknown): void =>
		gateway.log.warn({ cause: slackCause(error) }, 'A Slack call failed');
	let [isOpen, deadline] = [true, monotonic() + CONNECT_WITHIN_MS];
	client.on('disconnected', () => (isOpen = false));
	client.on('interactive', ({ body, ack }: Envelope) => {
		ack().catch(trouble);
		answerPress(gateway, body).catch(trouble);
	});
	let fault: string | undefined;
	const closeSockets = watchSockets();
	client.start().then(
		() => {
			deadline = Infinity;
			if (rest) db.transaction((tx) => forgetFault(tx, SUBJECT)).catch(trouble);
		},
		(error: unknown) => ([isOpen, fault] = [false, slackCause(error)]),
	);
	while (isOpen && !stopped.aborted && gateway.config.slack === settings && monotonic() < deadline)
		await sleep(100);
	await Promise.race([client.disconnect(), sleep(GOODBYE_MS, undefined, { ref: false })]).finally(
		closeSockets,
	);
	const cause = fault;
	if (!cause) return;
	if (BAD_TOKEN.test(cause) && gateway.config.slack === settings)
		await db.transaction((tx) => startRest(tx, SUBJECT, LOGIN_PACE, { cause, isLasting: true }));
	throw new Error(`Slack gave no connection (${cause}). Check ${SUBJECT}.`);
}
