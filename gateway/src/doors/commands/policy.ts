import type { Command } from 'commander';
import { followConsole } from '../../flows/policy/consolePolicy';
import type { Configured } from '../../flows/gateway';
import { exportPolicy } from '../../flows/policy/exportPolicy';
import { replayAll } from '../../flows/policy/replayPolicy';
import { runCases } from '../../flows/policy/testPolicy';
import { printJson, type Shell } from './shell';

type Options = { config?: string };

function test(file: string, configured: Configured): void {
	const results = runCases(configured, file);
	const passed = results.filter((result) => result.passed).length;
	console.log(
		`${results.map(({ line }) => line).join('\n')}\n${passed} of ${results.length} passed.`,
	);
	if (passed < results.length) process.exitCode = 1;
}

export function policyCommands(program: Command, { configure, withGateway }: Shell): void {
	const policy = program.command('policy').description('try a policy before it is in force');
	const tried = ['--config <file>', 'the config to try; HERMES_CONFIG by default'] as const;

	policy
		.command('test')
		.description('run a table of actions and expected effects')
		.argument('<file>')
		.option(...tried)
		.action(async (file: string, { config }: Options) => test(file, await configure(config)));

	policy
		.command('replay')
		.description('show which stored decisions a config would change')
		.option(...tried)
		.action(({ config }: Options) =>
			withGateway(async (gateway) => {
				const candidate = { ...gateway, ...(await configure(config)) };
				await followConsole(candidate);
				printJson(await replayAll(candidate));
			}),
		);
	policy
		.command('export')
		.description('print the rules and limits that were added on the Rules page, as YAML')
		.action(() =>
			withGateway(async (gateway) => void process.stdout.write(await exportPolicy(gateway))),
		);
}
