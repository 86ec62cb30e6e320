import Sqlite from 'better-sqlite3';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';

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

/** A running gateway on a new database, with `agent` and `approver` clients. */
export async function startGateway(config = {}, env = {}) {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
	const gateway = new GatewayProcess(folder, config, env);
	const client = async (name, role, ...flags) =>
		clientFor(gateway, await gateway.createKey(name, role, ...flags));
	const [agent, approver] = await Promise.all([
		client('bot', 'agent'),
		client('manager', 'approver'),
		gateway.start(),
	]);
	const close = async () => {
		await gateway.stop('SIGKILL');
		rmSync(folder, { recursive: true });
	};
	return Object.assign(gateway, { agent, approver, client, close });
}

/** What a gateway on SQLite has stored in a table. */
export function rowsOf(gateway, table) {
	const database = new Sqlite(gateway.env.HERMES_DATABASE_URL, { readonly: true });
	const rows = database.prepare(`SELECT * FROM ${table}`).all();
	database.close();
	return rows;
}
