import pino, { type Logger } from 'pino';
import { redactor } from '../../core/redact';
import { loadConfig } from './config/load';
import type { Config } from './config/schema';
import { buildOperations } from './services';
import type { Operation } from './services/service';
import { readSettings, type Settings } from './settings';
import type { Database } from './store/database';
import { openDatabase } from './store/open';

/** What every door (REST, the command line) hands to the gateway's functions. */
export type Gateway = {
	settings: Settings;
	db: Database;
	log: Logger;
	config: Config;
	/** By route. */
	operations: Map<string, Operation>;
	redact: ReturnType<typeof redactor>;
	/** Runs the background jobs now. Does nothing outside `serve`. */
	wake(): void;
};

export async function openGateway(): Promise<Gateway> {
	const settings = readSettings();
	const { config, secrets } = loadConfig(settings.configFile);
	return {
		settings,
		db: await openDatabase(settings.databaseUrl),
		log: pino({ level: process.env.HERMES_LOG_LEVEL || 'info' }),
		config,
		operations: buildOperations(config.services, config.time_zone),
		redact: redactor(secrets),
		wake: () => undefined,
	};
}
