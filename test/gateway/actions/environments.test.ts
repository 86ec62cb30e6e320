import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { task } from '../support/fixture';

let api, gateway, staging;
beforeAll(async () => (api = await startServer(({ path }) => ({ body: [{ path }] }))));
afterEach(() => gateway.close());
afterAll(() => api.close());

async function start(config) {
	gateway = await startGateway(config);
	staging = await gateway.client('trial', 'agent', '--environment', 'staging');
}
const action = (route, data = {}) => ({
	action: 'act',
	target_service: route.split('.')[0],
	operation: route.split('.')[1],
	data,
});
const verdicts = async (given, clients) => {
	const all = [];
	for (const client of clients) all.push((await client.execute(given)).body);
	return all.map(({ error, status }) => error?.code ?? status);
};

test.each([
	[undefined, 'LIMIT_EXCEEDED'],
	[true, 'completed'],
])(
	'with limits_by_environment %s, production after staging gets %s',
	async (limits_by_environment, verdict) => {
		await start({
			policy: { limits_by_environment, limits: [{ name: 'one', route: '*', per: '1d', count: 1 }] },
		});
		expect(await verdicts(task(), [staging, staging, gateway.agent])).toEqual([
			'completed',
			'LIMIT_EXCEEDED',
			verdict,
		]);
	},
);

test('a service and an API are kept to their environment, by whichever route they are reached', async () => {
	const apis = { shop: { base_url: api.url, environment: 'production' } };
	const routes = { 'shop.look': { api: 'shop', method: 'GET', path: '/x' } };
	await start({ services: { tasks: { environment: 'production' }, custom_api: { apis, routes } } });
	for (const given of [
		task(),
		action('shop.look'),
		action('custom_api.request', { api: 'shop', method: 'GET', path: '/raw' }),
	])
		expect(await verdicts(given, [staging, gateway.agent])).toEqual([
			'ENVIRONMENT_MISMATCH',
			'completed',
		]);
	const { services } = (await staging.get('/v1/capabilities')).body;
	expect(services.filter(({ configured }) => configured).map(({ name }) => name)).toEqual([
		'custom_api',
		'reminders',
		'reports',
	]);
});

test('each environment has its own workflow for one route, and every request shows its own', async () => {
	await start({});
	const worker = await gateway.client('payer', 'worker');
	const claim = (environment) =>
		worker.post('/v1/claims', {
			url: `${api.url}/${environment}`,
			routes: ['stripe.pay'],
			environment,
		});
	await claim('production');
	expect(await verdicts(action('stripe.pay'), [staging])).toEqual(['ENVIRONMENT_MISMATCH']);
	await claim('staging');
	for (const [client, environment] of [
		[staging, 'staging'],
		[gateway.agent, 'production'],
	]) {
		expect((await client.execute(action('stripe.pay'))).body.result.path).toBe(`/${environment}`);
		await client.post('/v1/approvals', task());
		for (const list of ['approvals', 'executions', 'activity'])
			expect((await client.get(`/v1/${list}`)).body.data[0].environment).toBe(environment);
	}
});
