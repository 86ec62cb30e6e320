import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { SHOP_SECRET, startShop } from './fakes/shop';
import { runApproved } from './support/google';

const folder = mkdtempSync(join(tmpdir(), 'hermes-openapi-'));
let shop, gateway;
const configWith = (more, routes) => ({
	services: {
		custom_api: { apis: { shop: { ...shop.settings, timeout: '500ms', ...more } }, routes },
	},
});
beforeAll(async () => {
	shop = await startShop(folder);
	const config = configWith(
		{},
		{
			'shop.change_refund': { sensitive: false, schema: { required: ['body_id'] } },
			'shop.note': { api: 'shop', method: 'POST', path: '/notes', body: 'form', sensitive: false },
		},
	);
	const { apis, routes } = config.services.custom_api;
	for (const [name, oauth2] of [
		['wrong', { client_secret: 'not-this' }],
		['basic', { client_auth: 'basic' }],
	]) {
		apis[name] = { base_url: apis.shop.base_url, oauth2: { ...apis.shop.oauth2, ...oauth2 } };
		routes[`${name}.ping`] = { api: name, method: 'POST', path: '/ping', sensitive: false };
	}
	gateway = await startGateway(config);
});
beforeEach(() => void Object.assign(shop, { calls: [], faults: [] }));
afterAll(async () => {
	await Promise.all([gateway.close(), shop.close()]);
	rmSync(folder, { recursive: true });
});

const run = async (route, data) => (await gateway.agent.execute(actionOn(route, data))).body;
const refund = (data) =>
	runApproved(gateway, actionOn('shop.create_refund', { order_id: 'A 1', amount: 5, ...data }));
const command = (config, ...words) =>
	new GatewayProcess(folder, config).cli(...words).catch((error) => error.stderr);

test('only the chosen operations are offered, and a read goes to base_url unasked', async () => {
	expect(
		(await run('shop.get_order', { order_id: '7', expand: ['a', 'b'], admin: 1 })).result,
	).toMatchObject({
		unused_fields: ['admin'],
	});
	expect((await run('shop.delete_order', { order_id: '7' })).error.message).toContain(
		'It offers: get_order, create_refund, change_refund, note.',
	);
	const round = await run('custom_api.request', { api: 'shop', method: 'GET', path: '/customers' });
	expect(round.error.code).toBe('BLOCKED_ACTION');
	expect(shop.calls.map(({ url }) => url)).toEqual(['/v1/orders/7?expand=a,b']);
});

test('a write is checked against its schema, waits for a person, and goes as a nested form', async () => {
	const nested = { order_id: '1', amount: 1, replaces: { amount: 1, replaces: { amount: 0 } } };
	expect((await run('shop.create_refund', nested)).error.message).toContain(
		'data.replaces.replaces.amount',
	);
	expect((await run('shop.create_refund', { order_id: '1', amount: 1 })).status).toBe(
		'approval_required',
	);
	expect((await refund({ lines: [{ sku: 'a&b=c', tags: ['x'] }] })).status).toBe('completed');
	const [{ path, headers, text }, ...others] = shop.calls;
	expect([path, headers['content-type'], others]).toEqual([
		'/v1/orders/A%201/refunds',
		'application/x-www-form-urlencoded',
		[],
	]);
	expect([...new URLSearchParams(text)]).toEqual([
		['amount', '5'],
		['lines[0][sku]', 'a&b=c'],
		['lines[0][tags][0]', 'x'],
	]);
});

test('a name with brackets cannot slip a field past the rules', async () => {
	for (const data of [{ 'a[b]': 1 }, { a: { 'b][c': 1 } }])
		expect((await run('shop.note', data)).error.code).toBe('VALIDATION_ERROR');
	expect(shop.calls).toEqual([]);
});

test('a hand-written route adjusts one, whose three fields named id each reach their place', async () => {
	expect((await run('shop.change_refund', { id: 'r' })).error.message).toContain('body_id');
	await run('shop.change_refund', { id: 'r', query_id: 'q', body_id: 3 });
	expect(shop.calls).toMatchObject([
		{
			url: '/v1/refunds/r?id=q',
			body: { id: 3 },
			headers: { 'content-type': 'application/merge-patch+json' },
		},
	]);
});

test('a token is kept, and replaced when it expires midway', async () => {
	await refund();
	const before = shop.grants;
	await refund();
	shop.tokens.clear();
	expect((await refund()).status).toBe('completed');
	expect([shop.grants - before, shop.calls.length]).toEqual([1, 3]);
});

test('a refusal fails, a hang is unknown, and neither is sent again or shows a token', async () => {
	shop.faults = [
		({ headers }) => ({ status: 402, body: { seen: headers.authorization } }),
		() => 'hang',
	];
	const results = [await refund(), await refund()];
	expect([...results.map(({ status }) => status), shop.calls.length]).toEqual([
		'failed',
		'unknown',
		2,
	]);
	expect(JSON.stringify(results) + gateway.log).not.toMatch(new RegExp(`tok-|${SHOP_SECRET}`));
});

test('a wrong client secret names its setting, and basic sign-in works', async () => {
	expect(await run('wrong.ping', {})).toMatchObject({
		status: 'failed',
		error: { message: expect.stringMatching(/invalid_client.*apis\.wrong\.oauth2/) },
	});
	expect((await run('basic.ping', {})).status).toBe('completed');
});

test.each([
	[{ operations: ['get_ordr'] }, 'Did you mean get_order?'],
	[
		{ operations: ['scanRefund'] },
		'scan_refund cannot be offered, because its body is multipart/form-data',
	],
	[{ operations: [] }, 'operations names nothing'],
	[{ openapi: 'shop.yaml', operations: 'getOrder' }, 'is valid'],
	[{ openapi: 'hermes.yaml' }, 'is no OpenAPI 3 or Swagger 2 file'],
])('check of %j says: %s', async (more, words) => {
	expect(await command(configWith(more), 'check')).toContain(words);
});

test('references reach other files, but never the network', async () => {
	const web = await startServer();
	const post = ($ref) => ({
		post: { requestBody: { content: { 'application/json': { schema: { $ref } } } } },
	});
	const list = (paths) => {
		writeFileSync(join(folder, 'refs.json'), JSON.stringify({ openapi: '3.1.0', paths }));
		return command({}, 'openapi', 'list', 'refs.json');
	};
	const local = { '/a': post('shop.yaml#/components/schemas/Refund') };
	expect(await list(local)).toContain('post_a  POST /a  sensitive');
	expect(await list({ '/b': post(`${web.url}/s.json`) })).toContain('only local files are read');
	await list({ ...local, '/b': post(`${web.url}/s.json`) });
	expect(await command({}, 'openapi', 'list', web.url)).toContain('is not fetched');
	await web.close();
	expect(web.requests).toEqual([]);
});

test('a Swagger 2 form and body are read', async () => {
	const examples = dirname(require.resolve('@readme/oas-examples/package.json'));
	const [file] = readdirSync(join(examples, '2.0/yaml')).filter((name) => name === 'petstore.yaml');
	const listed = await command({}, 'openapi', 'list', join(examples, '2.0/yaml', file));
	expect(listed).toMatch(/^add_pet {2}POST \/pet {2}sensitive$/m);
	expect(listed).toMatch(/^update_pet_with_form .* sensitive$/m);
	expect(listed).toMatch(/^upload_file .* its body is multipart\/form-data/m);
});
