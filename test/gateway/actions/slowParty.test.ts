import { DatabaseSync } from '@photostructure/sqlite';
import { actionOn } from '../../support/actions';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { ON_POSTGRES, rowsOf } from '../../support/store';
import { until } from '../../support/until';

let api, gateway;
beforeAll(async () => {
	api = await startServer();
	const settings = { base_url: api.url, honours_idempotency_key: true, timeout: '10m' };
	const route = (name) => [
		`${name}.pay`,
		{ api: 'shop', method: 'POST', path: `/${name}`, sensitive: false },
	];
	const routes = Object.fromEntries(['hung', 'healthy'].map(route));
	gateway = await startGateway({ services: { custom_api: { apis: { shop: settings }, routes } } });
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

(ON_POSTGRES ? test.skip : test)(
	'while another process holds SQLite, the gateway answers, and then stores its outcome',
	async () => {
		const other = new DatabaseSync(gateway.env.HERMES_DATABASE_URL, { timeout: 5000 });
		api.respond = () => (other.exec('BEGIN IMMEDIATE'), { body: {} });
		const answer = gateway.agent.execute(actionOn('healthy.pay'));
		await until(() => other.isTransaction);
		for (let look = 0; look < 20; look++)
			expect((await gateway.agent.get('/health')).status).toBe(200);
		other.close();
		expect((await answer).body.status).toBe('completed');
		expect(rowsOf(gateway, 'executions')).toMatchObject([{ status: 'completed' }]);
	},
);

test('an unknown is settled while 128 others wait for an API that hangs', async () => {
	// Asked to come back in an hour, the gateway gives each call up, and asks once more at once.
	const tries = new Map();
	api.respond = ({ path, headers: { 'idempotency-key': key } }) => {
		tries.set(key, (tries.get(key) ?? 0) + 1);
		if (tries.get(key) <= 2) return { status: 503, headers: { 'retry-after': '3600' }, body: {} };
		return path === '/hung' ? 'hang' : { body: {} };
	};
	await Promise.all(Array.from({ length: 128 }, () => gateway.agent.execute(actionOn('hung.pay'))));
	const { body } = await gateway.agent.execute(actionOn('healthy.pay'));
	expect(body.status).toBe('unknown');
	const path = `/v1/executions/${body.error.details.execution_id}`;
	await until(async () => (await gateway.agent.get(path)).body.status === 'completed');
});
