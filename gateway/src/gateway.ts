import pino, { type Logger } from 'pino';
import { messageOf } from '../../core/error';
import { redactor } from '../../core/redact';
import { loadYaml } from './config/load';
import { configSchema, type Config } from './config/schema';
import { buildOperations } from './services';
import type { Operation } from './services/service';
import { readSettings, type Settings } from './settings';
import type { Database } from './store/database';
import { openDatabase } from './store/open';

/** All that follows from the config file. A reload replaces it as a whole. */
export type Configured = {
	config: Config;
	/** By route. */
	operations: Map<string, Operation>;
	redact: ReturnType<typeof redactor>;
};

/** What every door (REST, MCP, the inbox, the command line) hands to the gateway's functions. */
export type Gateway = Configured & {
	settings: Settings;
	db: Database;
	log: Logger;
	/** Runs the background jobs now. Does nothing outside `serve`. */
	wake(): void;
};

/** Throws an error that gives the line of every fault. */
export function configure(file: string | undefined): Configured {
	const { value: config, secrets } = loadYaml(file, configSchema);
	return {
		config,
		operations: buildOperations(config.services, config.time_zone),
		redact: redactor(secrets),
	};
}

/** A log on a full disk must neither end the process nor fill its memory. */
function logOutput(): pino.DestinationStream {
	return pino.destination({ sync: false, maxLength: 2 ** 24 }).on('error', () => undefined);
}

export async function openGateway(): Promise<Gateway> {
	const settings = readSettings();
	return {
		...configure(settings.configFile),
		settings,
		db: await openDatabase(settings.databaseUrl),
		log: pino({ level: process.env.HERMES_LOG_LEVEL || 'info' }, logOutput()),
		wake: () => undefined,
	};
}

export function reloadConfig(gateway: Gateway): void {
	try {
		Object.assign(gateway, configure(gateway.settings.configFile));
		gateway.log.info('The config was reloaded');
	} catch (error) {
		gateway.log.error(
			{ faults: messageOf(error) },
			'The config was refused, and the old one stays in force',
		);
	}
}
