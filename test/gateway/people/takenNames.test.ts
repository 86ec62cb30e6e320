import { request } from 'node:http';
import { signIn } from '../../inbox/support';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { task } from '../support/fixture';

let api, gateway, admin, first, second;
beforeAll(async () => {
	api = await startServer(({ path }) => ({ body: [{ path }] }));
	const routes = { 'bank.pay': { api: 'bank', method: 'POST', path: '/pay' } };
	gateway = await startGateway({
		services: { custom_api: { apis: { bank: { base_url: api.url } }, routes } },
	});
	admin = await signIn(gateway, 'Sam', '--admin');
	[first, second] = [
		await gateway.client('first', 'worker'),
		await gateway.client('second', 'worker'),
	];
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

const claim = (worker, route) =>
	worker.post('/v1/claims', { url: `${api.url}/${worker === first ? 1 : 2}`, routes: [route] });
const ship = { action: 'ship', target_service: 'shop', operation: 'ship', data: {} };

describe('a route', () => {
	test('stays with its name, also while it is republished, until an admin frees it', async () => {
		const { id } = (await claim(first, 'shop.ship')).body;
		await first.call('DELETE', `/v1/claims/${id}`);
		for (const route of ['shop.ship', 'Shop.Ship', 'shop.*', '*.ship', 's*p'])
			expect((await claim(second, route)).body.error?.message).toContain('held by the key "first"');
		expect((await claim(first, 'shop.ship')).status).toBe(200);
		expect((await admin.get('/inbox/people')).html).toContain('Free this route');
		const form = { route: 'shop.ship', name: 'first', environment: 'production' };
		expect((await (await signIn(gateway, 'Plain')).post('/inbox/routes/free', form)).status).toBe(
			403,
		);
		await admin.post('/inbox/routes/free', form);
		expect((await gateway.agent.execute(ship)).body.error.code).toBe('UNSUPPORTED_SERVICE');
		await claim(second, 'shop.ship');
		expect((await claim(first, 'shop.ship')).status).toBe(403);
		expect((await gateway.agent.execute(ship)).body.result.path).toBe('/2');
	});

	test('is held by a pattern too', async () => {
		await claim(first, 'mall.*');
		const statuses = [];
		for (const route of ['mall.pay', 'mall.p*', '*.refund', 'market.*'])
			statuses.push((await claim(second, route)).status);
		expect(statuses).toEqual([403, 403, 403, 200]);
	});

	test.each(['bank.pay', 'bank.*'])(
		'that the config performs is not taken by %s',
		async (route) => {
			expect((await claim(second, route)).body.error?.message).toContain(
				'config already performs bank.pay',
			);
		},
	);
});

describe('an address on the gateway’s machine', () => {
	// Not fetch, which cannot set Host.
	const post = ({ key }, path, body, headers) =>
		new Promise((resolve, reject) => {
			const all = {
				authorization: `Bearer ${key}`,
				'content-type': 'application/json',
				...headers,
			};
			request(gateway.url + path, { method: 'POST', headers: all }, async (response) =>
				resolve(JSON.parse((await response.toArray()).join('')).error?.code),
			)
				.on('error', reject)
				.end(JSON.stringify(body));
		});
	const codes = (headers) =>
		Promise.all([
			post(gateway.agent, '/v1/subscriptions', { url: api.url }, headers),
			post(
				gateway.agent,
				'/v1/approvals',
				{ ...task(), on_approval: 'execute', callback_url: api.url },
				headers,
			),
			post(first, '/v1/claims', { url: api.url, routes: ['mall.*'] }, headers),
		]);

	test.each([
		{ 'x-forwarded-for': '127.0.0.1' },
		{ forwarded: 'for=unknown' },
		{ host: 'hermes.example.com' },
	])('cannot be named through a proxy that sends %j', async (headers) =>
		expect(await codes(headers)).toEqual(Array(3).fill('CALLBACK_NOT_ALLOWED')),
	);

	test('can be named from that machine', async () => {
		expect(await codes({})).toEqual([undefined, undefined, undefined]);
	});
});

describe('a person’s name', () => {
	test.each([
		['/inbox/people', { name: ' sam' }, '/inbox/invitations/'],
		['/inbox/keys', { name: 'SAM', role: 'approver', environment: 'production' }, 'hk_'],
	])('is given out by %s only for the same person', async (path, form, secret) => {
		const { html } = await admin.post(path, form);
		expect(html).toContain('There is already someone named');
		expect(html).not.toContain(secret);
		expect((await admin.post(path, { ...form, again: '1' })).html).toContain(secret);
	});

	test.each([
		[['approvers', 'invite', '--name', 'manager']],
		[['keys', 'create', '--role', 'approver', '--name', 'sam']],
	])('is given out by %j only with --again, and a program is told', async (command) => {
		await expect(gateway.cli(...command)).rejects.toThrow('add --again');
		expect(await gateway.cli(...command, '--again')).toMatch(/invitations|hk_/);
		expect(JSON.parse(await gateway.cli(...command, '--json')).existing).toBe(true);
	});
});
