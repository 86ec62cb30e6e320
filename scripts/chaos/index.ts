import { Command, InvalidArgumentError, Option } from 'commander';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Size } from './faults';
import { tryGateway } from './gatewayTrial';
import { isClean } from './judge';
import { Outside } from './outside';
import { tryPassThrough } from './passThroughTrial';
import type { Report } from './trial';

type Flags = Omit<Size, 'freezes'> & {
	freezes?: number;
	store: string;
	target: string;
	minutes: number;
};

function wholeNumber(text: string): number {
	if (/^\d+$/.test(text)) return Number(text);
	throw new InvalidArgumentError('Give a whole number.');
}

function choice(name: string, description: string, choices: string[]): Option {
	return new Option(`--${name} <name>`, description).choices(choices).default(choices[0]);
}

function print({ figures, findings }: Report): void {
	const row = (name: string, count: number): void => console.log(name.padEnd(42), String(count));
	for (const [name, count] of Object.entries(figures)) row(name, count);
	console.log('\nEach of these must be 0:');
	for (const [name, cases] of Object.entries(findings)) {
		row(name, cases.length);
		for (const example of cases.slice(0, 3)) console.log(`  ${JSON.stringify(example)}`);
	}
}

async function run(flags: Flags): Promise<void> {
	const undos: Array<() => Promise<void>> = [];
	const outside = new Outside(flags.seed);
	await outside.start();
	const freezes = flags.freezes ?? Math.ceil(flags.kills / 10);
	const trial = {
		...flags,
		freezes,
		outside,
		defer: (undo: () => Promise<void>) => undos.unshift(undo),
	};
	const cutShort = Promise.race([
		sleep(flags.minutes * 60_000, `The run took more than ${flags.minutes} minutes.`),
		...['SIGINT', 'SIGTERM'].map((signal) => once(process, signal).then(() => 'Interrupted.')),
	]).then((reason) => Promise.reject(new Error(reason)));
	try {
		const tried = flags.target === 'gateway' ? tryGateway(trial) : tryPassThrough(trial);
		const { figures, findings } = await Promise.race([tried, cutShort]);
		const { seed, kills } = flags;
		const counted = { effects: outside.effects.length, 'dropped connections': outside.dropped };
		const seconds = Math.round(process.uptime());
		print({ figures: { seed, kills, ...figures, ...counted, seconds }, findings });
		process.exitCode = isClean(findings) ? 0 : 1;
	} catch (error) {
		console.error(error);
		process.exitCode = 2;
	}
	for (const undo of undos) await undo();
	// The clients of a run that was cut short would retry for ever.
	process.exit();
}

void new Command('npm run chaos --')
	.description(
		'Kills and freezes a server under load, and counts the effects at the outside service.',
	)
	.addOption(choice('target', 'the server to kill', ['gateway', 'pass-through']))
	.addOption(choice('store', "the gateway's database", ['sqlite', 'postgres']))
	.option('--kills <count>', 'how often to send SIGKILL', wholeNumber, 100)
	.option(
		'--freezes <count>',
		'how often to send SIGSTOP to a gateway (default: a tenth of the kills)',
		wholeNumber,
	)
	.option('--actions <count>', 'the least number of actions', wholeNumber, 50_000)
	.option('--seed <number>', 'decides the actions and the faults', wholeNumber, 1)
	.option('--minutes <count>', 'give up after this long', wholeNumber, 30)
	.action(run)
	.parseAsync();
