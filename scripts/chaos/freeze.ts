import { setTimeout as sleep } from 'node:timers/promises';
import { ENDPOINTS } from '../../core/api';
import type { GatewayProcess } from '../lib/gateway';
import { Client } from './client';
import type { Cluster } from './cluster';
import { checkAlive } from './faults';
import { chance } from './plan';
import type { Trial } from './trial';

/** Nothing was killed between `calmSince` and `wokenAt`. */
export type Freeze = { isAimed: boolean; calmSince: number; frozenAt: number; wokenAt: number };

/** A lease lapses after 8 seconds, and the other replica needs a moment to see that. */
const AIMED_MS = 12_000;
/** Also outlasts the time for which PostgreSQL lets a transaction stand idle. */
const UNAIMED_MS = 24_000;

/** More than the other replica is likely to have open, so that some are the victim's. */
const HELD_CALLS = 16;

/** Runs nothing, but its refusal is written to the audit log. */
const PROBE = {
	action: 'write',
	target_service: 'plain',
	operation: 'write',
	data: { n: -1 },
	requires_approval: true,
};

/** Stops a replica while it waits for the APIs. Inside a transaction it would stop the other too. */
async function stopBetweenTransactions(
	{ outside }: Trial,
	{ keys }: Cluster,
	victim: GatewayProcess,
	other: GatewayProcess,
): Promise<void> {
	const witness = new Client([other.url]);
	async function tryStopping(): Promise<boolean> {
		// After a kill, most clients may be waiting for its leases and not sending.
		for (let look = 0; look < 100 && outside.held < HELD_CALLS; look++) await sleep(100);
		await sleep(500);
		victim.child?.kill('SIGSTOP');
		await sleep(50);
		const written = witness.send(keys.agents[0], ENDPOINTS.execute, PROBE).then(() => true);
		return Promise.race([written, sleep(1000, false)]);
	}
	while (!(await (outside.holdUntil = tryStopping()))) victim.child?.kill('SIGCONT');
}

/** Freezes one replica for longer than a lease, while the other serves. Every second one is aimed. */
export async function freezeReplica(
	trial: Trial,
	cluster: Cluster,
	number: number,
): Promise<Freeze> {
	const { replicas, standIn, client } = cluster;
	const calmSince = Date.now();
	await standIn?.start();
	const pair = replicas.concat(standIn ?? []);
	const [victim, other] = chance(trial.seed, 'frozen', number) < 0.5 ? pair : [pair[1], pair[0]];
	const isAimed = number % 2 === 1;
	// The victim takes all new work for a moment, so that it has leases to lose.
	client.use([victim.url]);
	await sleep(1000);
	if (isAimed) await stopBetweenTransactions(trial, cluster, victim, other);
	else victim.child?.kill('SIGSTOP');
	const frozenAt = Date.now();
	client.use([other.url]);
	await sleep(isAimed ? AIMED_MS : UNAIMED_MS);
	victim.child?.kill('SIGCONT');
	const wokenAt = Date.now();
	client.use(replicas.map(({ url }) => url));
	// What it does on waking must not be cut short by the next kill.
	await sleep(2000);
	pair.forEach(checkAlive);
	await standIn?.stop();
	return { isAimed, calmSince, frozenAt, wokenAt };
}
