import type { Command } from 'commander';
import { pause, resume } from '../../records/pauses';
import { systemUser, type Shell } from './shell';

export function pauseCommands(program: Command, { withGateway }: Shell): void {
	for (const [name, change, description, done] of [
		[
			'pause',
			pause,
			'stop running actions, on every replica',
			'Paused. Calls that have begun will finish.',
		],
		['resume', resume, 'run actions again', 'Resumed.'],
	] as const) {
		program
			.command(name)
			.description(description)
			.action(() =>
				withGateway(async ({ db }) => {
					await db.transaction((tx) => change(tx, systemUser()));
					console.log(done);
				}),
			);
	}
}
