import { randomUUID } from 'node:crypto';
import { holdReplies, verdict } from '../gateway/support/fixture';
import { signIn } from '../inbox/support';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';

let api, gateway;
const route = (more) => ({
	api: 'billing',
	method: 'POST',
	path: '/pay',
	sensitive: false,
	...more,
});
beforeAll(async () => {
	api = await startServer();
	const apis = {
		billing: { base_url: `${api.url}/v2`, named_routes_only: true },
		careful: { base_url: api.url, honours_idempotency_key: true },
	};
	const routes = {
		'billing.refund': route({
			path: '/orders/{order_id}/refunds',
			sensitive: { properties: { amount: { exclusiveMinimum: 50 } } },
			schema: { required: ['amount'], properties: { amount: { type: 'number' } } },
		}),
		'billing.find': route({ method: 'get', path: '/orders?mine=1&q={q}' }),
		'billing.pay': route(),
		'careful.pay': route({ api: 'careful' }),
	};
	gateway = await startGateway({ services: { custom_api: { apis, routes } } });
});
beforeEach(() => {
	api.requests.length = 0;
	api.respond = () => ({ body: { ok: true } });
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

const action = (name, data = {}) => {
	const [target_service, operation] = name.split('.');
	return { action: name, target_service, operation, data, idempotency_key: randomUUID() };
};
const run = (...args) => gateway.agent.execute(action(...args));
const keysSent = () => [...new Set(api.requests.map(({ headers }) => headers['idempotency-key']))];
const ONE_KEY = [expect.stringMatching(/^exe_/)];

test('values in the path and the query are encoded, and the rest is the body', async () => {
	await run('billing.refund', { order_id: 'a/b?c#d é', amount: 5 });
	await run('billing.find', { q: 'x&mine=0', page: 2 });
	expect(api.requests).toMatchObject([
		{ url: '/v2/orders/a%2Fb%3Fc%23d%20%C3%A9/refunds', text: '{"amount":5}' },
		{ method: 'GET', url: '/v2/orders?mine=1&q=x%26mine%3D0&page=2' },
	]);
});

test.each([
	['billing.refund', { order_id: '..', amount: 5 }, 'VALIDATION_ERROR'],
	['billing.refund', { order_id: '../../admin', amount: 5 }, 'INVALID_ENDPOINT'],
	['billing.refund', { amount: 5 }, 'VALIDATION_ERROR'],
	['billing.refund', { order_id: 'A', amount: '5' }, 'VALIDATION_ERROR'],
	['billing.refund', { order_id: 'A', amount: 51 }, 'APPROVAL_REQUIRED'],
	['billing.find', { q: 'x', mine: 0 }, 'VALIDATION_ERROR'],
	['custom_api.request', { api: 'billing', method: 'GET', path: '/orders' }, 'BLOCKED_ACTION'],
])('%s with %j gives %s', async (name, data, code) => {
	expect((await run(name, data)).body.error.code).toBe(code);
	expect(api.requests).toEqual([]);
});

test('capabilities list the route with its schema, and check says what is lacking', async () => {
	const { services } = (await gateway.agent.get('/v1/capabilities')).body;
	expect(services.find(({ name }) => name === 'billing')).toMatchObject({
		configured: true,
		operations: ['refund', 'find', 'pay'],
		schemas: { refund: { required: ['amount'] } },
	});
	expect(await gateway.cli('check')).toMatch(/billing +ready[^]*gmail +lacks services\./);
});

test('a 429 is tried again, unless Retry-After is too far off', async () => {
	const throttle = (seconds) => ({ status: 429, headers: { 'retry-after': seconds }, body: {} });
	api.respond = () => (api.requests.length === 1 ? throttle('0') : { body: {} });
	expect((await run('billing.pay')).body.status).toBe('completed');
	api.respond = () => throttle('3600');
	expect((await run('billing.pay')).body).toMatchObject({
		status: 'failed',
		error: { details: { retry_after: '3600' } },
	});
	expect(api.requests).toHaveLength(3);
});

describe('an API that honours keys', () => {
	test('settles a dropped connection by repeating the key', async () => {
		api.respond = () => (api.requests.length === 1 ? 'drop' : { body: {} });
		expect((await run('careful.pay')).body.status).toBe('completed');
		expect([api.requests.length, keysSent()]).toEqual([2, ONE_KEY]);
	});

	test('settles what a crash left unknown', async () => {
		const payment = action('careful.pay');
		const release = holdReplies(api);
		const lost = gateway.agent.execute(payment).catch(() => 'lost');
		await until(() => api.requests.length);
		await gateway.stop('SIGKILL');
		release();
		await Promise.all([lost, gateway.start()]);

		await gateway.clock.until(
			async () => (await gateway.agent.execute(payment)).body.status === 'completed',
		);
		expect([api.requests.length, keysSent()]).toEqual([2, ONE_KEY]);
	});

	test('stays unknown if the repeat is refused, and is asked about again', async () => {
		api.respond = () => (api.requests.length === 1 ? 'drop' : { status: 401, body: {} });
		const { status, error } = (await run('careful.pay')).body;
		const path = `/v1/executions/${error.details.execution_id}`;
		expect(status).toBe('unknown');

		api.respond = () => ({ body: {} });
		await gateway.clock.until(
			async () => (await gateway.agent.get(path)).body.status === 'completed',
		);
	});
});

test.each([
	['done', 1],
	['not_done', 2],
])(
	'an unknown that an approver marks %s makes %i calls when sent again',
	async (outcome, calls) => {
		const payment = action('billing.pay', { note: '<b>rent</b>' });
		api.respond = () => (api.requests.length === 1 ? 'drop' : { body: {} });
		const id = (await gateway.agent.execute(payment)).body.error.details.execution_id;
		const resolution = `/v1/executions/${id}/resolution`;
		expect(verdict(await gateway.agent.post(resolution, { outcome }))[0]).toBe(403);

		const person = await signIn(gateway, 'Controller');
		expect((await person.get('/inbox/unknown')).html).toMatch(new RegExp(`${id}[^]*&lt;b&gt;rent`));
		await person.post(`/inbox/unknown/${id}`, { outcome });

		expect((await person.get('/inbox/unknown')).html).not.toContain(id);
		expect((await gateway.approver.post(resolution, { outcome })).body.error.code).toBe(
			'ALREADY_DECIDED',
		);
		expect((await gateway.agent.execute(payment)).body.status).toBe('completed');
		expect(api.requests).toHaveLength(calls);
	},
);

test('the approver is warned of fields that will not be used', async () => {
	const { result } = (
		await gateway.agent.post(
			'/v1/approvals',
			action('tasks.create', { title: 'x', assignee: 'Ana' }),
		)
	).body;
	const page = await (await signIn(gateway, 'Lead')).get(`/inbox/approvals/${result.approval_id}`);
	expect(result.unused_fields).toEqual(['assignee']);
	expect(page.html).toMatch(/no effect[^<]*<strong>assignee/);
});
