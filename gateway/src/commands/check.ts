import type { Command } from 'commander';
import { splitRoute } from '../../../core/catalog';
import { loadConfig } from '../config/load';
import { buildOperations } from '../services';
import { readSettings } from '../settings';

/** Opens no database and calls no service, so it is safe anywhere. */
function check(): void {
	const { configFile } = readSettings();
	const { config } = loadConfig(configFile);
	console.log(
		configFile ? `${configFile} is valid.\n` : 'HERMES_CONFIG is not set, so the defaults apply.\n',
	);
	const states = [...buildOperations(config.services, config.time_zone)].map(
		([route, { lacks }]) =>
			`${splitRoute(route).target_service.padEnd(18)}${lacks ? `lacks ${lacks}` : 'ready'}`,
	);
	console.log([...new Set(states)].sort().join('\n'));
	if (!config.time_zone)
		console.log('\ntime_zone is not set, so a time with no offset is refused.');
}

export function checkCommand(program: Command): void {
	program
		.command('check')
		.description('validate the config, and say what each service lacks')
		.action(check);
}
