import type { Command } from 'commander';
import type { AddressInfo } from 'node:net';
import { findLeases, giveUpOn } from '../executions/lease';
import { openGateway, reloadConfig } from '../gateway';
import { hasActiveKey } from '../keys/keys';
import { logFailure } from '../operations/log';
import { SERVICES } from '../services';
import { publicUrlOf } from '../settings';
import { guideFirstStart } from './firstStart';

async function serve(): Promise<void> {
	const gateway = await openGateway();
	const { settings, log } = gateway;
	// Loaded here, so that the other commands start quickly.
	const app = await (await import('../http/app')).buildApp(gateway);
	// Read first: whoever was running these had joined, so if we are alone now, it has died.
	const leftOver = await findLeases(gateway.db);
	if (gateway.db.joinAsServer()) await giveUpOn(gateway, leftOver);
	// Before any request is taken, since a failed read ends the process.
	const hasKey = await hasActiveKey(gateway.db);
	await app.listen({ host: settings.host, port: settings.port });
	settings.port = (app.server.address() as AddressInfo).port;
	const stopBackground = (await import('../background')).startBackground(gateway);
	const stopTelegram = (await import('../telegram/run')).startTelegram(gateway);
	const services = new AbortController();
	for (const [name, service] of Object.entries(SERVICES))
		service
			.start?.(gateway, services.signal)
			.catch((error: unknown) =>
				logFailure(gateway, error, { service: name }, 'A service did not start'),
			);
	const stop = (): Promise<void> => {
		services.abort();
		stopTelegram();
		stopBackground();
		return app.close();
	};
	// The process ends by itself, so a call whose client has left still gets its outcome stored.
	for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, stop);
	process.on('SIGHUP', () => reloadConfig(gateway));
	process.once('beforeExit', () => gateway.db.close());
	log.info(`Hermes gateway listening at ${publicUrlOf({ ...settings, publicUrl: undefined })}`);
	if (!hasKey) guideFirstStart(settings);
}

export function serveCommand(program: Command): void {
	program.command('serve').description('run the gateway').action(serve);
}
