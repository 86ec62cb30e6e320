import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'undici';
import { ENDPOINTS } from '../../core/api';
import { GatewayProcess } from '../lib/gateway';
import { PostgresProcess } from '../lib/postgres';

export type Target = { url: string; key?: string };
export type BenchGateway = GatewayProcess & { key: string; remove(): Promise<void> };

const CONNECTIONS = 64;
/** Above those that are seeded, so that no order is refunded twice. */
let lastOrder = 10_000_000;

/** Runs a file of this folder as a process of its own, which says where it listens. */
export async function startHelper(
	file: string,
	...args: number[]
): Promise<{ port: number; stop(): void }> {
	const child = fork(join(__dirname, file), args.map(String));
	const [port] = (await once(child, 'message')) as [number];
	return { port, stop: () => child.disconnect() };
}

export async function startReceiver(): Promise<{ url: string; stop(): void }> {
	const { port, stop } = await startHelper('receiver.ts');
	return { url: `http://127.0.0.1:${port}`, stop };
}

/** With default settings, and one named route that posts to `url`. It is not started. */
export async function gatewayFor(
	url: string,
	database?: string,
	config: object = {},
): Promise<BenchGateway> {
	const { origin, pathname } = new URL(url);
	const schema = { required: ['order', 'amount'], properties: { amount: { type: 'number' } } };
	const routes = {
		'billing.refund': { api: 'billing', method: 'POST', path: pathname, sensitive: false, schema },
	};
	const folder = mkdtempSync(join(tmpdir(), 'hermes-bench-'));
	const gateway = new GatewayProcess(
		folder,
		{ ...config, services: { custom_api: { apis: { billing: { base_url: origin } }, routes } } },
		database ? { HERMES_DATABASE_URL: database } : {},
	);
	const remove = (): Promise<void> =>
		gateway.stop().then(() => rmSync(folder, { recursive: true }));
	return Object.assign(gateway, { key: await gateway.createKey('bench', 'agent'), remove });
}

/** Actions a second, each with a new random key. Throws unless every one completes. */
export async function throughput(
	{ url, key }: Target,
	milliseconds: number,
	connections = CONNECTIONS,
): Promise<number> {
	const pool = new Pool(url, { connections });
	const headers = { 'content-type': 'application/json', authorization: `Bearer ${key}` };
	const start = performance.now();
	let count = 0;
	async function client(): Promise<void> {
		do {
			count++;
			const route = { action: 'refund', target_service: 'billing', operation: 'refund' };
			const data = { order: `A-${++lastOrder}`, amount: 19.99, reason: 'Arrived damaged' };
			const body = JSON.stringify({
				...route,
				data,
				idempotency_key: randomUUID(),
				correlation_id: String(Date.now()),
			});
			const text = await (
				await pool.request({ method: 'POST', path: ENDPOINTS.execute, headers, body })
			).body.text();
			if (!text.includes('"status":"completed"'))
				throw new Error(`An action did not complete: ${text}`);
		} while (performance.now() - start < milliseconds);
	}
	await Promise.all(Array.from({ length: connections }, client)).finally(() => pool.close());
	return (count / (performance.now() - start)) * 1000;
}

/** Gives the cookie of an admin. */
export async function signIn(gateway: BenchGateway): Promise<string> {
	const { url } = JSON.parse(
		await gateway.cli('approvers', 'invite', '--name', 'bench', '--admin', '--json'),
	) as { url: string };
	const cookieOf = (response: Response): string => response.headers.getSetCookie()[0].split(';')[0];
	const form = await fetch(url);
	const body = new URLSearchParams({
		_csrf: /name="_csrf" value="([^"]+)"/.exec(await form.text())?.[1] ?? '',
	});
	return cookieOf(
		await fetch(url, {
			method: 'POST',
			body,
			headers: { cookie: cookieOf(form) },
			redirect: 'manual',
		}),
	);
}

/** Runs a benchmark that takes two databases on a PostgreSQL of its own. */
export async function onPostgres(bench: (urls: string[]) => Promise<void>): Promise<void> {
	const postgres = new PostgresProcess();
	await postgres.start();
	await bench([await postgres.createDatabase(), await postgres.createDatabase()]).finally(() =>
		postgres.remove(),
	);
}
