import { setTimeout as sleep } from 'node:timers/promises';
import { TOOL_SERVICE } from '../../core/action';
import { startCluster, type Cluster } from './cluster';
import { checkAlive, inflictFaults } from './faults';
import { freezeReplica, type Freeze } from './freeze';
import { callGuarded } from './guarded';
import {
	countLapses,
	isClean,
	judgeAnswers,
	judgeFreezes,
	judgeRecords,
	judgeRecovery,
} from './judge';
import type { Approval, Execution, Records } from './judge';
import { carryOut, Load, type Told } from './load';
import { eventName, type Outside } from './outside';
import { planAction } from './plan';
import type { Report, Trial } from './trial';

/** Longer than any lease that a killed gateway can leave behind, and the retries that follow it. */
const PATIENCE_MS = 300_000;

/** Reads the records once nothing is left to recover, or once nothing moves any more. */
async function recover(
	{ client, keys }: Cluster,
	outside: Outside,
	told: Told[],
): Promise<Records> {
	const began = Date.now();
	const quietMs = (): number => Date.now() - Math.max(began, outside.lastEventAt);
	for (;;) {
		// Reading every record is costly, so it waits for a lull.
		do await sleep(1000 + told.length / 10);
		while (quietMs() < 1000);
		const records = {
			approvals: await client.list<Approval>(keys.approver, '/v1/approvals'),
			executions: await client.list<Execution>(keys.approver, '/v1/executions'),
		};
		if (isClean(judgeRecovery(told, outside.events, records)) || quietMs() > PATIENCE_MS)
			return records;
	}
}

function countRecords({ executions, approvals }: Records, outside: Outside): Report['figures'] {
	const done = new Set(outside.effects.map(({ key }) => key));
	const having = (wanted: string): Execution[] =>
		executions.filter(({ status }) => status === wanted);
	return {
		approvals: approvals.length,
		events: outside.events.size,
		completed: having('completed').length,
		failed: having('failed').length,
		unknown: having('unknown').length,
		'unknown, with an effect': having('unknown').filter(({ id }) => done.has(id)).length,
		'unknown, then settled': having('completed').filter(({ id }) =>
			outside.events.has(eventName('execution.finished', id, 'unknown')),
		).length,
	};
}

function countGuarded(told: Told[], { executions }: Records): Report['figures'] {
	const calls = told.filter(({ api }) => api === 'guarded');
	const reported = new Set(calls.flatMap((call) => Object.keys(call.reported ?? {})));
	const reserved = executions.filter(({ route }) => route.startsWith(TOOL_SERVICE));
	return {
		'guarded calls': calls.length,
		'guarded, and held': calls.filter(({ approvalId }) => approvalId).length,
		'guarded, and edited': calls.filter(({ editedAmount }) => editedAmount).length,
		'guarded, and sent twice': calls.filter(({ isRepeated }) => isRepeated).length,
		'reserved, and never reported': reserved.filter(({ id }) => !reported.has(id)).length,
	};
}

export async function tryGateway(trial: Trial): Promise<Report> {
	const { seed, outside } = trial;
	const cluster = await startCluster(trial);
	const { replicas, postgres, client, keys } = cluster;
	const load = new Load((n) => {
		const planned = planAction(seed, n);
		return planned.api === 'guarded'
			? callGuarded(client, keys, outside.url, planned)
			: carryOut(client, keys, planned);
	});
	const freezes: Freeze[] = [];
	const faults = inflictFaults(trial, load, replicas, postgres, async (number) => {
		freezes.push(await freezeReplica(trial, cluster, number));
	});
	const told = await load.run(faults);
	console.error(`${told.length} actions answered. Waiting for leases and events.`);
	for (const { child } of replicas) child?.kill('SIGUSR2');
	const records = await recover(cluster, outside, told);
	replicas.forEach(checkAlive);
	await Promise.all(replicas.map((replica) => replica.stop()));
	const auditFaults = await replicas[0].cli('audit', 'verify').then(
		(verdict) => (console.error(verdict.trim()), []),
		(error: Error) => [error.message],
	);
	const lapses = [...outside.lapses.values()];
	const lapsed = countLapses(freezes, lapses);
	return {
		figures: {
			freezes: freezes.length,
			'freezes that made leases lapse': lapsed.filter((count) => count > 0).length,
			'leases that lapsed in a freeze': lapsed.reduce((sum, count) => sum + count, 0),
			'database restarts': await faults,
			actions: told.length,
			...countGuarded(told, records),
			'refused by a limit': told.filter(({ status }) => status === 'over the limit').length,
			'client retries': client.retries,
			...countRecords(records, outside),
		},
		findings: {
			...judgeAnswers(told, outside.effects),
			...judgeRecords(told, outside.effects, records),
			...judgeRecovery(told, outside.events, records),
			...judgeFreezes(freezes, lapses),
			'events written twice': [...outside.repeatedEvents],
			'faults in the audit chain': auditFaults,
		},
	};
}
