import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Role } from '../../gateway/src/policy/caller';
import { createKey } from '../../gateway/src/records/keys';
import { openDatabase } from '../../gateway/src/platform/database/open';
import { GatewayProcess } from '../lib/gateway';
import { PostgresProcess } from '../lib/postgres';
import { Client } from './client';
import type { Keys } from './load';
import { AGENTS, EACH_CUSTOMER } from './plan';
import type { Trial } from './trial';

export type Cluster = {
	replicas: GatewayProcess[];
	/** Serves beside a lone gateway, but only around a freeze, so that a kill still finds it alone. */
	standIn: GatewayProcess | undefined;
	postgres: PostgresProcess | undefined;
	client: Client;
	keys: Keys;
};

/** Loaded into each gateway, so that SIGUSR2 makes every open reservation overdue. */
const SKIP_FIVE_MINUTES = `process.once('SIGUSR2', () => {
	const { now } = Date;
	Date.now = () => now() + 300_000;
});`;

function configFor(url: string): object {
	const route = { method: 'POST', path: '/write', sensitive: false };
	const apis = {
		plain: { base_url: `${url}/plain` },
		keyed: { base_url: `${url}/keyed`, honours_idempotency_key: true },
	};
	const routes = {
		'plain.write': { api: 'plain', ...route },
		'keyed.write': { api: 'keyed', ...route },
		'plain.read': { api: 'plain', method: 'GET', path: '/read' },
	};
	const policy = {
		lookups: { record: { for: 'keyed.write', route: 'plain.read', data: { n: 'data.n' } } },
		rules: [{ name: 'open', route: 'keyed.write', when: '!facts.record.open', effect: 'block' }],
		limits: [
			{
				name: 'each',
				route: '*.write',
				when: 'has(data.customer)',
				by: 'data.customer',
				per: '1d',
				count: EACH_CUSTOMER,
			},
		],
		repeats: [
			{ route: 'plain.write', same: ['invoice'], within: 'forever', effect: 'replay' },
			{ route: 'keyed.write', within: '1d', effect: 'replay' },
		],
	};
	return { policy, services: { custom_api: { apis, routes } } };
}

/** In this process, since the command would have to start once for each key. */
async function createKeys({ env }: GatewayProcess): Promise<Keys> {
	const db = await openDatabase(String(env.HERMES_DATABASE_URL));
	const create = async (name: string, role: Role): Promise<string> =>
		(await db.transaction((tx) => createKey(tx, { name, role }))).key;
	const agents = Array.from({ length: AGENTS }, (_, index) => create(`agent-${index}`, 'agent'));
	const keys = {
		agents: await Promise.all(agents),
		approver: await create('approver', 'approver'),
	};
	await db.close();
	return keys;
}

/** One gateway on SQLite or two on PostgreSQL, with keys and subscriptions. */
export async function startCluster({ store, outside, defer }: Trial): Promise<Cluster> {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-chaos-'));
	defer(() => rm(folder, { recursive: true }));
	const postgres = store === 'postgres' ? new PostgresProcess() : undefined;
	if (postgres) defer(() => postgres.remove());
	await postgres?.start();
	const env = {
		NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(SKIP_FIVE_MINUTES)}`,
		...(postgres && { HERMES_DATABASE_URL: await postgres.createDatabase() }),
	};
	// One folder, because replicas share the audit key.
	const [first, second] = [0, 1].map(() => new GatewayProcess(folder, configFor(outside.url), env));
	for (const replica of [first, second]) defer(() => replica.stop('SIGKILL'));
	const replicas = postgres ? [first, second] : [first];
	for (const replica of replicas) await replica.start();
	const client = new Client(replicas.map(({ url }) => url));
	const keys = await createKeys(replicas[0]);
	for (const [index, key] of keys.agents.entries()) {
		const url = `${outside.url}/events/${index}`;
		const { error } = await client.send(key, '/v1/subscriptions', { url });
		if (error) throw new Error(`Subscribing failed with ${error.code}.`);
	}
	return { replicas, standIn: postgres ? undefined : second, postgres, client, keys };
}
