import type { Command } from 'commander';
import type { Configured } from '../../flows/gateway';
import { replayPolicy } from '../../flows/replayPolicy';
import { runCases } from '../../flows/testPolicy';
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
	const candidate = ['--config <file>', 'the config to try; HERMES_CONFIG by default'] as const;

	policy
		.command('test')
		.description('run a table of actions and expected effects')
		.argument('<file>')
		.option(...candidate)
		.action((file: string, { config }: Options) => test(file, configure(config)));

	policy
		.command('replay')
		.description('show which stored decisions a config would change')
		.option(...candidate)
		.action(({ config }: Options) =>
			withGateway(async ({ db }) => printJson(await replayPolicy(db, configure(config)))),
		);
}
