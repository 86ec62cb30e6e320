import type { Command } from 'commander';
import type { HermesAction } from '../../../core/action';
import { textOf } from '../../../core/json';
import { readEntries } from '../audit/log';
import { configure, type Configured } from '../gateway';
import type { Caller } from '../keys/keys';
import { runCases } from '../policy/cases';
import { judge } from '../policy/judge';
import { readSettings } from '../settings';
import type { Reader } from '../store/database';
import { isoTime } from '../store/ids';
import { printJson, withGateway } from './shell';

type Options = { config?: string };

const configuredBy = ({ config }: Options): Configured =>
	configure(config ?? readSettings().configFile);

function test(file: string, options: Options): void {
	const results = runCases(configuredBy(options), file);
	const passed = results.filter((result) => result.passed).length;
	console.log(
		`${results.map(({ line }) => line).join('\n')}\n${passed} of ${results.length} passed.`,
	);
	if (passed < results.length) process.exitCode = 1;
}

async function replay(reader: Reader, candidate: Configured): Promise<object> {
	const report = { judged: 0, purged: 0, changed: [] as object[] };
	for (
		let page = await readEntries(reader, 0, 1000);
		page.length > 0;
		page = await readEntries(reader, page[page.length - 1].seq, 1000)
	) {
		for (const { seq, at, type, requester, route, correlation_id, facts, payload } of page) {
			if (!facts?.effect) continue;
			report[payload ? 'judged' : 'purged']++;
			if (!payload) continue;
			const caller = { name: requester, role: 'agent', environment: facts.environment } as Caller;
			const { effect, rule } = judge(
				candidate,
				caller,
				payload as HermesAction,
				textOf(facts.rule).startsWith('unlisted:'),
			);
			const was = { effect: facts.effect, rule: facts.rule };
			if (effect === was.effect) continue;
			report.changed.push({
				seq,
				at: isoTime(Number(new Date(at))),
				type,
				requester,
				route,
				correlation_id,
				was,
				now: { effect, rule },
			});
		}
	}
	return report;
}

export function policyCommands(program: Command): void {
	const policy = program.command('policy').description('try a policy before it is in force');
	const candidate = ['--config <file>', 'the config to try; HERMES_CONFIG by default'] as const;

	policy
		.command('test')
		.description('run a table of actions and expected effects')
		.argument('<file>')
		.option(...candidate)
		.action(test);

	policy
		.command('replay')
		.description('show which stored decisions a config would change')
		.option(...candidate)
		.action((options: Options) =>
			withGateway(async ({ db }) => printJson(await replay(db, configuredBy(options)))),
		);
}
