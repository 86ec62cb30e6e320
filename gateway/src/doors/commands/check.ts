import type { Command } from 'commander';
import { splitRoute } from '../../../../core/catalog';
import { findPattern } from '../../../../core/patterns';
import { readSettings } from '../../platform/settings';
import type { Shell } from './shell';

/** Opens no database and calls no service, so it is safe anywhere. */
function check({ configure }: Shell): void {
	const { configFile } = readSettings();
	const { config, handlers } = configure();
	console.log(
		configFile ? `${configFile} is valid.\n` : 'HERMES_CONFIG is not set, so the defaults apply.\n',
	);
	const states = [...handlers].map(
		([route, { missingSetting }]) =>
			`${splitRoute(route).target_service.padEnd(18)}${missingSetting ? `lacks ${missingSetting}` : 'ready'}`,
	);
	console.log([...new Set(states)].sort().join('\n'));
	for (const { name, route } of [...config.policy.rules, ...config.policy.limits]) {
		for (const pattern of route.filter((each) => !findPattern([each], [...handlers.keys()]))) {
			console.log(`\n"${name}" names ${pattern}, which is misspelt unless a workflow performs it.`);
		}
	}
	if (!config.time_zone)
		console.log('\ntime_zone is not set, so a time with no offset is refused.');
}

export function checkCommand(program: Command, shell: Shell): void {
	program
		.command('check')
		.description('validate the config, and say what each service lacks')
		.action(() => check(shell));
}
