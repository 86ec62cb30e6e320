import type { Command } from 'commander';
import type { AddressInfo } from 'node:net';
import { pauseIfRestored } from '../flows/audit/restored';
import { writeLastCheckpoint } from '../flows/audit/sign';
import type { Gateway } from '../flows/gateway';
import { inviteFirstAdmin } from '../flows/people/people';
import { listHeld, takeAway } from '../flows/unclear/recover';
import { logFailure } from '../platform/log';
import { publicUrlOf } from '../platform/settings';
import { hasActiveKey } from '../records/keys';
import { retryMessagesNow } from '../records/outbox';
import { startEventForge } from './eventforge';
import { openGateway, reloadConfig } from './gateway';

/** On stderr, so that stdout stays JSON lines. A key is never printed, since a server's output ends up in logs. */
function guideFirstStart(link: string | undefined): void {
	const command = `${process.env.npm_command === 'exec' ? 'npx ' : ''}hermes-gateway`;
	console.error(
		link
			? `\nThe gateway is running, and nobody is in it yet. Open this link to sign in as its admin.\nIt works once, and leads you to a key for n8n.\n\n  ${link}\n`
			: `\nThe gateway is running, but nothing has a key to it. Make one on the People page of the inbox, or with:\n\n  ${command} keys create --name n8n --role agent\n`,
	);
}

/** The new config may have put right what kept notices from going out. */
async function reload(gateway: Gateway): Promise<void> {
	const { config } = gateway;
	await reloadConfig(gateway);
	if (gateway.config === config) return;
	await gateway.db
		.transaction(retryMessagesNow)
		.catch((error: unknown) => logFailure(gateway, error, {}, 'Notices were not brought forward'));
}

async function serve(): Promise<void> {
	const gateway = await openGateway();
	const { settings, log } = gateway;
	// Loaded here, so that the other commands start quickly.
	const app = await (await import('./http')).buildApp(gateway);
	await pauseIfRestored(gateway);
	// Read before joining. Each holder was a server then, so if we are the only one now, it has died.
	const leftOver = await listHeld(gateway);
	if (gateway.db.joinAsServer()) await takeAway(gateway, leftOver);
	// Before any request is taken, since a failed read ends the process.
	const hasKey = await hasActiveKey(gateway.db);
	await app.listen({ host: settings.host, port: settings.port });
	settings.port = (app.server.address() as AddressInfo).port;
	const stopping = new AbortController();
	(await import('./scheduler')).startScheduler(gateway, stopping.signal);
	startEventForge(gateway, stopping.signal).catch((error: unknown) =>
		logFailure(gateway, error, { service: 'eventforge' }, 'A service did not start'),
	);
	const stop = (): Promise<void> => {
		stopping.abort();
		// After the last running call has stored its outcome, and before the database closes.
		process.prependOnceListener('beforeExit', () => writeLastCheckpoint(gateway));
		return app.close();
	};
	// The process ends by itself, so a call whose client has left still gets its outcome stored.
	for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop);
	// One after the other, so that the file as it was last saved is the one in force.
	let reloaded = Promise.resolve();
	process.on('SIGHUP', () => (reloaded = reloaded.then(() => reload(gateway))));
	process.once('beforeExit', () => gateway.db.close());
	log.info(`Hermes gateway listening at ${publicUrlOf({ ...settings, publicUrl: undefined })}`);
	if (!hasKey) guideFirstStart(await inviteFirstAdmin(gateway).catch(() => undefined));
}

export function serveCommand(program: Command): void {
	program.command('serve').description('run the gateway').action(serve);
}
