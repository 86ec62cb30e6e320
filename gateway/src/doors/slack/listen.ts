import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from '../../flows/gateway';
import { monotonic } from '../../platform/clock';
import { viaProxyUnlessLoopback } from '../../platform/network';
import { clientOptions, silentLogger, slackCause } from './client';
import { answerPress, type Interaction } from './press';

type Envelope = { body: Interaction; ack(): Promise<void> };

const CONNECT_WITHIN_MS = 20_000;

/**
 * Keeps one Socket Mode connection until it ends, the config changes or the gateway stops. Every
 * replica has its own, and Slack gives each press to one of them.
 */
export async function serveSlack(gateway: Gateway, stopped: AbortSignal): Promise<void> {
	const settings = gateway.config.slack;
	if (!settings) return;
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
	client.start().then(
		() => (deadline = Infinity),
		(error: unknown) => ([isOpen, fault] = [false, slackCause(error)]),
	);
	while (isOpen && !stopped.aborted && gateway.config.slack === settings && monotonic() < deadline)
		await sleep(100);
	if (fault) throw new Error(`Slack gave no connection (${fault}). Check slack.app_token.`);
	void client.disconnect();
}
