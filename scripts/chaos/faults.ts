import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PostgresProcess } from '../lib/postgres';
import type { Load } from './load';
import { chance } from './plan';

export type Size = { seed: number; kills: number; freezes: number; actions: number };

export interface Server {
	url: string;
	child: ChildProcess | undefined;
	start(): Promise<void>;
	stop(signal?: NodeJS.Signals): Promise<void>;
}

export function checkAlive({ child }: Server): void {
	const end = child?.exitCode ?? child?.signalCode ?? null;
	if (end !== null) throw new Error(`A server ended by itself, with ${end}.`);
}

/** Spreads the kills over the actions, and the freezes between them. Gives the number of database restarts. */
export async function inflictFaults(
	{ seed, kills, freezes, actions }: Size,
	load: Load,
	servers: Server[],
	postgres?: PostgresProcess,
	freeze?: (number: number) => Promise<void>,
): Promise<number> {
	const restartEvery = Math.min(10, Math.ceil(kills / 2));
	let restarts = 0;
	let frozen = 0;
	async function freezeUpTo(count: number): Promise<void> {
		while (freeze && frozen < count) await freeze(++frozen);
	}
	for (let kill = 1; kill <= kills; kill++) {
		await load.reach(((kill - 0.5 * chance(seed, 'mark', kill)) * actions) / (kills + 1));
		// Lets a server that has only just started take up work.
		await sleep(200 + 200 * chance(seed, 'pause', kill));
		const server = servers[Math.floor(chance(seed, 'victim', kill) * servers.length)];
		const database = kill % restartEvery === 0 ? postgres : undefined;
		// One replica dies with outcomes that it could not store, and the other must outlast the outage.
		await database?.stop(restarts++ % 2 ? 'fast' : 'immediate');
		checkAlive(server);
		await server.stop('SIGKILL');
		await database?.start();
		await server.start();
		if (kill % 5 === 0) console.error(`${kill} kills, ${load.count} actions`);
		await freezeUpTo(Math.round((kill * freezes) / kills));
	}
	await freezeUpTo(freezes);
	await load.reach(actions);
	return restarts;
}
