import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { actionOn } from '../../support/actions';
import { rowsOf, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

const SECRET = 'sk-live-4711';
const folder = mkdtempSync(join(tmpdir(), 'hermes-sent-'));
const openapi = join(folder, 'shop.json');
const fullRefund = {
	operationId: 'full_refund',
	parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
	responses: { 200: { description: 'Done' } },
};
const post = (path, more) => ({ api: 'raw', method: 'POST', path, ...more });
const rule = (name, route, effect, when, more) => ({ name, route, effect, when, ...more });
const reservation = { for: 'trip.*', route: 'orders.get', data: { id: 'data.id' } };
let api, gateway;

beforeAll(async () => {
	const paths = { '/orders/{id}/refund': { post: fullRefund } };
	const info = { title: 'Shop', version: '1' };
	writeFileSync(openapi, JSON.stringify({ openapi: '3.0.3', info, paths }));
	api = await startServer();
	const oauth2 = {
		token_url: api.url,
		client_id: 'n8n',
		client_secret: SECRET,
		client_auth: 'basic',
	};
	const apis = {
		shop: { base_url: `${api.url}/v1`, openapi, operations: ['full_refund'] },
		raw: { base_url: `${api.url}/v1` },
		root: { base_url: api.url },
		signed: { base_url: `${api.url}/signed`, oauth2 },
	};
	const routes = {
		'orders.get': { api: 'raw', method: 'GET', path: '/orders/{id}' },
		'orders.wipe': post('/wipe'),
		'orders.pay': post('/pay', {
			sensitive: { required: ['amount'], properties: { amount: { minimum: 51 } } },
		}),
		'trip.change': post('/change', { sensitive: false }),
		'trip.cancel': post('/cancel', { sensitive: false }),
	};
	const rules = [
		rule('small', 'shop.*_refund', 'allow', 'data.amount <= 50'),
		rule('closed', ['orders.get', 'orders.wipe'], 'block'),
		rule('cabin', 'trip.change', 'block', "facts.reservation.cabin == 'basic_economy'"),
		rule('live', 'trip.cancel', 'approve', "facts.reservation.key.startsWith('sk-live')", {
			quorum: 2,
		}),
		rule('html', 'gmail.create_draft', 'block', 'has(data.html)'),
	];
	const policy = { rules, lookups: { reservation } };
	gateway = await startGateway({ services: { custom_api: { apis, routes } }, policy });
});
beforeEach(() => {
	api.requests.length = 0;
	api.respond = () => ({ body: { cabin: 'basic_economy', key: SECRET } });
});
afterAll(async () => {
	await Promise.all([gateway.close(), api.close()]);
	rmSync(folder, { recursive: true });
});

const run = async (route, data, more) =>
	(await gateway.agent.execute({ ...actionOn(route, data), ...more })).body;
const ask = async (route, data) =>
	(await gateway.agent.post('/v1/approvals', actionOn(route, data))).body.result.approval_id;

test('an amount that is never sent does not make a full refund a small one', async () => {
	expect((await run('shop.full_refund', { id: '7', amount: 1 })).status).toBe('approval_required');
	expect(api.requests).toEqual([]);
});

test('a field that is not sent does not hide a repeat', async () => {
	const create = (more) => run('tasks.create', { title: 'Once', ...more }, { on_repeat: 'block' });
	expect((await create()).status).toBe('completed');
	expect((await create({ nonce: 1 })).error.code).toBe('BLOCKED_ACTION');
});

test.each([
	['raw', 'GET', '/orders/7', 'orders.get'],
	['raw', 'get', 'x/../%4Frders//7/?a=1', 'orders.get'],
	['raw', 'GET', '/orders/a%2Fb', 'orders.get'],
	['root', 'GET', '/v1/orders/7', 'orders.get'],
	['raw', 'POST', '/wipe', 'orders.wipe'],
	['raw', 'POST', '/wipe.json', 'orders.wipe'],
	['root', 'POST', '/v1/orders/7/refund', 'shop.full_refund'],
])('a raw request to %s, %s %s, is told to use %s', async (name, method, path, route) => {
	const { error } = await run('custom_api.request', { api: name, method, path });
	expect(error).toMatchObject({ code: 'BLOCKED_ACTION', message: expect.stringContaining(route) });
	expect(api.requests).toEqual([]);
});

test('a raw request that no route names still runs', async () => {
	const data = { api: 'raw', method: 'GET', path: '/orders/7/items' };
	expect((await run('custom_api.request', data)).status).toBe('completed');
});

test('a rule reads the true fact, and only a real secret is cut from the record', async () => {
	expect((await run('trip.change', { id: '7' })).error?.details.rule).toBe('cabin');
	const id = await ask('trip.cancel', { id: '7' });
	await gateway.approver.decide(id, 'approve');
	expect((await gateway.approver.get(`/v1/approvals/${id}`)).body).toMatchObject({
		status: 'pending',
		facts: { reservation: { cabin: 'basic_economy', key: '[redacted]' } },
	});
	const stored = ['approvals', 'audit_entries'].map((table) => rowsOf(gateway, table));
	expect(JSON.stringify(stored)).not.toContain(SECRET);
});

test('two fields that differ only in case are refused, also in an edit', async () => {
	for (const data of [
		{ amount: 5, Amount: 5000 },
		{ amount: 5, lines: [{ сумма: 5, СУММА: 5000 }] },
	])
		expect((await run('orders.pay', data)).error?.code).toBe('VALIDATION_ERROR');
	const id = await ask('orders.pay', { amount: 60 });
	const edit = await gateway.approver.decide(id, 'approve', { data: { amount: 5, Amount: 5000 } });
	expect(edit.body.error.code).toBe('VALIDATION_ERROR');
	expect(api.requests).toEqual([]);
});

test('a workflow receives the form that was judged, and its extra fields are judged too', async () => {
	const worker = await gateway.client('flow', 'worker');
	await worker.post('/v1/claims', { url: `${api.url}/hook`, routes: ['gmail.create_draft'] });
	const draft = { to: 'Ana <Ana@Example.com>', subject: 'Hi', body: 'Hello', label: 'x' };
	expect((await run('gmail.create_draft', { ...draft, html: '<p>' })).error.details.rule).toBe(
		'html',
	);
	await run('gmail.create_draft', draft);
	expect(api.requests.map(({ body }) => body.data)).toEqual([
		{ ...draft, to: ['ana@example.com'] },
	]);
});
