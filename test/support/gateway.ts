import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createKey } from '../../gateway/src/records/keys';
import { openDatabase } from '../../gateway/src/platform/database/open';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { movableClock } from './clock';
import { dropDatabase, newDatabase } from './store';

export { rowsOf } from './store';

/** Calls the gateway with one key; gives `{ status, headers, body }`. */
export function clientFor(gateway, key) {
	const call = async (method, path, body, headers = {}) => {
		const response = await fetch(gateway.url + path, {
			method,
			headers: {
				authorization: `Bearer ${key}`,
				...(body !== undefined && { 'content-type': 'application/json' }),
				...headers,
			},
			body: typeof body === 'string' ? body : JSON.stringify(body),
		});
		const isJson = response.headers.get('content-type')?.includes('json');
		const parsed = isJson ? await response.json() : await response.text();
		return { status: response.status, headers: response.headers, body: parsed };
	};
	return {
		key,
		call,
		get: (path) => call('GET', path),
		post: (path, body, headers) => call('POST', path, body, headers),
		execute: (action, headers) => call('POST', '/v1/actions/execute', action, headers),
		decide: (id, decision, more) =>
			call('POST', `/v1/approvals/${id}/decision`, { decision, ...more }),
	};
}

/** In this process, since each `keys create` costs a start of Node. */
async function firstClients(gateway) {
	const database = await openDatabase(gateway.env.HERMES_DATABASE_URL);
	const keys = await database
		.transaction(async (tx) => [
			await createKey(tx, { name: 'bot', role: 'agent' }),
			await createKey(tx, { name: 'manager', role: 'approver' }),
		])
		.finally(database.close);
	return keys.map(({ key }) => clientFor(gateway, key));
}

/** Another process, not yet started, on a gateway's database, config and audit key. */
export function replicaOf({ folder, env, copies }) {
	const config = readFileSync(env.HERMES_CONFIG, 'utf8');
	const replica = new GatewayProcess(folder, config, { ...env, HERMES_PORT: '0' });
	copies?.push(replica);
	return replica;
}

/** A running gateway on a new database, with `agent` and `approver` clients and a `clock`. */
export async function startGateway(config = {}, env = {}) {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
	const HERMES_DATABASE_URL = newDatabase(folder);
	const clock = movableClock(folder);
	const gateway = new GatewayProcess(folder, config, { HERMES_DATABASE_URL, ...clock.env, ...env });
	const client = async (name, role, ...flags) =>
		clientFor(gateway, await gateway.createKey(name, role, ...flags));
	const [agent, approver] = await firstClients(gateway);
	await gateway.start();
	// A test that fails does not get to stop its replica, which would keep Jest's worker alive.
	const copies = [gateway];
	const close = async () => {
		await Promise.all(copies.map((copy) => copy.stop('SIGKILL')));
		dropDatabase(HERMES_DATABASE_URL);
		rmSync(folder, { recursive: true });
	};
	return Object.assign(gateway, { agent, approver, client, clock, copies, close });
}
