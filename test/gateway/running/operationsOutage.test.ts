import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPostgres, PostgresProcess } from '../../../scripts/lib/postgres';
import { clientFor, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';
import { keyed, read, verdict } from '../support/fixture';

const TOKEN = 'metrics-token-0123456789';

function testWith(program, isInstalled) {
	if (isInstalled || process.env.CI === 'true') return test;
	console.warn(`Skipping an outage test, because ${program} is not installed.`);
	return test.skip;
}

async function survives(env, { fail, mend, storeUp }) {
	const api = await startServer();
	api.respond = () => ({ body: { ok: true } });
	const services = { custom_api: { apis: { billing: { base_url: api.url } } } };
	const gateway = await startGateway({ services, metrics: { token: TOKEN } }, env);
	const { agent } = gateway;
	try {
		expect((await agent.execute(read())).body.status).toBe('completed');
		await fail(gateway);
		const action = keyed(read());
		for (let count = 0; count < 20; count++) {
			const reply = await agent.execute(action);
			expect(verdict(reply)).toEqual([503, 'failed', 'STORE_UNAVAILABLE']);
			expect(reply.headers.get('retry-after')).toBe('1');
		}
		const params = { name: 'create_task', arguments: { title: 'Call Ada' } };
		const tool = await agent.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
		expect(JSON.stringify(tool.body)).toContain('STORE_UNAVAILABLE');
		expect((await agent.post('/v1/actions/validate', read())).body.status).not.toBe('invalid');
		expect(api.requests).toHaveLength(1);
		expect((await agent.get('/ready')).status).toBe(503);
		expect((await agent.get('/health')).status).toBe(200);
		const metrics = await clientFor(gateway, TOKEN).get('/metrics');
		expect(metrics.body).toContain(`\nhermes_store_up ${storeUp}`);
		const errors = gateway.log.split('\n').filter((line) => line.includes('"level":50'));
		expect(errors.length).toBeGreaterThan(0);
		expect(errors.length).toBeLessThan(4);

		await mend(gateway);
		await until(async () => (await agent.get('/ready')).status === 200);
		expect((await agent.execute(action)).body.status).toBe('completed');
		expect(api.requests).toHaveLength(2);
		await gateway.stop();
		await gateway.cli('audit', 'verify');
	} finally {
		await Promise.all([gateway.close(), api.close()]);
	}
}

testWith('prlimit', !spawnSync('prlimit', ['--version']).error)(
	'a disk that takes no more refuses before any call, and the gateway recovers',
	() => {
		const limit = (size) => (gateway) =>
			execFileSync('prlimit', [`--pid=${gateway.child.pid}`, `--fsize=${size}:`]);
		// SQLite also when the other tests run on PostgreSQL.
		const folder = mkdtempSync(join(tmpdir(), 'hermes-full-'));
		const sqlite = { HERMES_DATABASE_URL: join(folder, 'hermes.sqlite') };
		return survives(sqlite, { fail: limit(1024), mend: limit('unlimited'), storeUp: 1 }).finally(
			() => rmSync(folder, { recursive: true }),
		);
	},
	60_000,
);

testWith('PostgreSQL', findPostgres())(
	'a lost PostgreSQL refuses before any call, and the gateway recovers',
	async () => {
		const postgres = new PostgresProcess();
		try {
			await postgres.start();
			await survives(
				{ HERMES_DATABASE_URL: await postgres.createDatabase() },
				{ fail: () => postgres.stop('immediate'), mend: () => postgres.start(), storeUp: 0 },
			);
		} finally {
			await postgres.remove();
		}
	},
	120_000,
);
