import type { Command } from 'commander';
import { readSettings } from '../../settings';
import { planeOf, type Plane } from './settings';
import { events, replay, status } from './views';

async function findPlane(): Promise<Plane> {
	// Loaded late, like the hook, because the gateway itself loads the services.
	const { configure } = await import('../../gateway');
	const plane = planeOf(configure(readSettings().configFile).config);
	if (!plane) throw new Error('Set services.eventforge in the file that HERMES_CONFIG names.');
	return plane;
}

export function commands(program: Command): void {
	const group = program.command('eventforge').description('read from EventForge');
	group
		.command('status')
		.description('say whether it is up, and what waits there')
		.action(async () => console.log(await status(await findPlane())));
	group
		.command('events')
		.description('list the newest events')
		.action(async () => console.log(await events(await findPlane())));
	group
		.command('replay <id>')
		.description('print a stored event and its audit lines; runs nothing')
		.action(async (id: string) => console.log(await replay(await findPlane(), id)));
	program
		.command('hook')
		.description('give verified EventForge events to a Hermes Agent, as its shell hook')
		.action(async () => (await import('./hook')).hook(findPlane));
}
