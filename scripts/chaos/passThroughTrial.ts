import { PassThroughProcess } from '../lib/passThrough';
import { Client } from './client';
import { inflictFaults } from './faults';
import { judgeAnswers } from './judge';
import { carryOut, Load } from './load';
import type { Report, Trial } from './trial';

/** The control: a server that keeps no record must fail the same count. */
export async function tryPassThrough(trial: Trial): Promise<Report> {
	const server = new PassThroughProcess(`${trial.outside.url}/plain`);
	trial.defer(() => server.stop('SIGKILL'));
	await server.start();
	const client = new Client([server.url]);
	const keys = { agents: ['none'], approver: 'none' };
	const load = new Load((n) =>
		carryOut(client, keys, {
			n,
			api: 'plain',
			path: 'direct',
			decision: 'approve',
			isRepeated: false,
		}),
	);
	const told = await load.run(inflictFaults(trial, load, [server]));
	return {
		figures: { actions: told.length, 'client retries': client.retries },
		findings: judgeAnswers(told, trial.outside.effects),
	};
}
