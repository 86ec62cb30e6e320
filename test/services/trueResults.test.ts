import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { startMailbox } from '../support/mailbox';
import { startServer } from '../support/server';

const folder = mkdtempSync(join(tmpdir(), 'hermes-results-'));
const openapi = join(folder, 'api.json');
const READS = ['getRefund', 'refunds_list', 'orderStatus', 'conversations_history'];
const WRITES = ['apps_uninstall', 'sendSms', 'get_or_create_user', 'refund_order'];
const KEY = { in: 'header', name: 'X-Idempotency-Key', required: true };
const paths = {
	...Object.fromEntries(
		[...READS, ...WRITES].map((operationId, n) => [`/p${n}`, { get: { operationId } }]),
	),
	'/sms/send': { get: {} },
	'/refund/{id}': { get: {} },
	'/refunds': { post: { operationId: 'pay', parameters: [KEY] } },
};
let server, mailbox, gateway;

beforeAll(async () => {
	writeFileSync(openapi, JSON.stringify({ openapi: '3.0.0', info: {}, paths }));
	[server, mailbox] = await Promise.all([startServer(), startMailbox()]);
	const base_url = server.url;
	const apis = {
		shop: { base_url },
		own: { base_url, idempotency_header: 'X-Once' },
		file: { base_url, openapi, operations: ['*'] },
	};
	const text = { type: 'string' };
	const tags = { type: 'object', additionalProperties: text };
	const routes = {
		'shop.write': { api: 'shop', method: 'POST', path: '/write' },
		'shop.tag': {
			api: 'shop',
			method: 'PATCH',
			path: '/tag',
			schema: { properties: { note: text, tags } },
		},
		'shop.marked': { api: 'shop', method: 'GET', path: '/marked', sensitive: true },
		'shop.text': { api: 'shop', method: 'GET', path: '/text', read_only: false },
		'shop.secret': {
			api: 'shop',
			method: 'GET',
			path: '/secret',
			sensitive: true,
			read_only: true,
		},
		'own.pay': { api: 'own', method: 'POST', path: '/pay' },
	};
	const google = {
		client_id: 'id',
		client_secret: 'not-a-secret',
		refresh_token: 'not-a-token',
		base_url,
		oauth_url: base_url,
	};
	gateway = await startGateway({
		policy: {
			rules: [{ name: 'open', route: '*', effect: 'allow' }],
			lookups: {
				sent: {
					for: 'tasks.create',
					route: 'custom_api.request',
					data: { api: '"shop"', method: '"GET"', path: '"/text"' },
				},
			},
		},
		services: {
			custom_api: { apis, routes },
			email: mailbox.settings,
			gmail: google,
			google_calendar: google,
			crm: { access_token: 'not-a-token', base_url },
			webhooks: { allowed_hosts: ['127.0.0.1'], secret: `whsec_${'a'.repeat(32)}` },
		},
	});
	const worker = await gateway.client('worker', 'worker');
	await worker.post('/v1/claims', { url: `${base_url}/flow`, routes: ['flow.write'] });
});
beforeEach(() => void Object.assign(server, { requests: [], respond: () => ({ body: {} }) }));
afterAll(async () => {
	await Promise.all([gateway?.close(), server.close(), mailbox.close()]);
	rmSync(folder, { recursive: true });
});

let count = 0;
const run = async (route, data = { n: count++ }) =>
	(await gateway.agent.execute(actionOn(route, data))).body;

/** By a named route, a raw request, a webhook and a workflow. */
async function statusesOf(text) {
	const headers = { 'content-type': 'application/json' };
	server.respond = ({ path }) => ({
		headers,
		body: path === '/flow' && text[0] !== '[' ? `[${text}]` : text,
	});
	const body = { n: count++ };
	const results = [
		await run('shop.write'),
		await run('custom_api.request', { api: 'shop', method: 'POST', path: '/raw', body }),
		await run('webhooks.deliver', { url: server.url, body }),
		await run('flow.write'),
	];
	return results.map(({ status }) => status);
}

test.each([
	'[{"status":"rejected"}]',
	'{"Id":"1","Status":"OK","Invoices":[{"HasErrors":true}]}',
	'{"data":{"refundCreate":{"refund":null,"userErrors":[{"message":"Too much"}]}}}',
	'{"data":{"refund":{"success":false}}}',
	'{"result":{"error":"No funds"}}',
	'{"ok":true,"results":[{"id":1},{"error_code":17}]}',
	'{"statusCode":403}',
	'{"success":false,"id":1,"id":2}',
	'{"success":false,"success":true}',
	'{"success":false,"message":"\\ud83d"}',
	'{"id":7,"succ',
])('a write that is answered %s is unknown', async (text) => {
	expect(await statusesOf(text)).toEqual(Array(4).fill('unknown'));
});

test.each([
	'{"id":7,"error":[]}',
	'{"data":{"refundCreate":{"refund":{"id":7},"userErrors":[]}}}',
	'{"Status":"OK","Invoices":[{"HasErrors":false,"ValidationErrors":[]}]}',
	'{"id":7,"status":"open","error_count":0,"max_errors":5,"result":450}',
	'{"errcode":0,"errmsg":"ok"}',
	'{"id":12345678901234567890,"last_error":"Timeout","metadata":{"status":"failed"}}',
])('a write that is answered %s is completed', async (text) => {
	expect(await statusesOf(text)).toEqual(Array(4).fill('completed'));
});

test.each([
	['shop.marked', 'unknown', 1],
	['shop.text', 'unknown', 1],
	['file.apps_uninstall', 'unknown', 1],
	['shop.secret', 'failed', 2],
	['file.get_refund', 'failed', 2],
])('when the answer to the GET %s is lost, it is %s', async (route, status, calls) => {
	server.respond = () => 'drop';
	const action = actionOn(route);
	for (let sent = 0; sent < 2; sent++)
		expect((await gateway.agent.execute(action)).body.status).toBe(status);
	expect(server.requests).toHaveLength(calls);
});

test('a lookup does not call a GET that writes, even as a raw request', async () => {
	const { error } = await run('tasks.create', { title: 'Call' });
	expect([error?.message, server.requests]).toEqual([
		expect.stringContaining('shop.text is not read-only'),
		[],
	]);
});

test('the node and MCP clients are told which GETs only read', async () => {
	const { services } = (await gateway.agent.get('/v1/capabilities')).body;
	const readsOf = (service) =>
		Object.entries(services.find(({ name }) => name === service).schemas)
			.filter(([, schema]) => schema['x-read-only'])
			.map(([name]) => name);
	expect(readsOf('shop')).toEqual(['secret']);
	expect(readsOf('file')).toEqual([
		'get_refund',
		'refunds_list',
		'order_status',
		'conversations_history',
		'get_refund_id',
	]);
	const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
	const { body } = await gateway.agent.post('/mcp', list, {
		accept: 'application/json, text/event-stream',
	});
	const { annotations } = body.result.tools.find(({ name }) => name.includes('marked'));
	expect(annotations.readOnlyHint).toBe(false);
});

test.each([
	['own.pay', 'x-once'],
	['file.pay', 'x-idempotency-key'],
])('%s has a new %s for each action', async (route, header) => {
	for (let sent = 0; sent < 3; sent++) await run(route);
	expect(new Set(server.requests.map(({ headers }) => headers[header])).size).toBe(3);
});

test('a constant idempotency key is refused', async () => {
	const apis = { shop: { base_url: server.url, headers: { 'X-Idempotency-Key': 'fixed' } } };
	const broken = new GatewayProcess(join(folder, 'broken'), { services: { custom_api: { apis } } });
	await expect(broken.cli('check')).rejects.toMatchObject({
		stderr: expect.stringContaining('idempotency_header: x-idempotency-key'),
	});
});

const to = 'ana@example.com';
test.each([
	['email.send', { to, text: 'Hello' }, 'body'],
	['email.send', { to, body: ' ', html: '<p>Hello</p>' }, 'body'],
	['gmail.send', { to, message: 'Hello' }, 'body'],
	['gmail.create_draft', { to, html: '<p>Hello</p>' }, 'body'],
	['webhooks.deliver', { url: 'http://127.0.0.1:PORT/', payload: { order: 7 } }, 'body'],
	['custom_api.request', { api: 'shop', method: 'POST', path: '/raw', json: { order: 7 } }, 'body'],
	[
		'custom_api.request',
		{ api: 'shop', method: 'GET', path: '/raw', params: { order: 7 } },
		'query',
	],
	['crm.create', { email: to, firstname: 'Ana' }, 'properties'],
	['reports.create', { title: 'Sales', content: 'Up' }, 'body'],
	[
		'google_calendar.create_event',
		{ title: 'Call', start: '2099-01-01', end: '2099-01-01', guests: [to] },
		'attendees',
	],
	['shop.tag', { tags: { colour: null } }, 'tags.colour'],
	['shop.tag', { note: 'Hi', tags: { note: null } }, 'tags.note'],
])('%s with %j is refused, and names data.%s', async (route, data, field) => {
	const { error } = await run(
		route,
		JSON.parse(JSON.stringify(data).replace('PORT', new URL(server.url).port)),
	);
	expect([error?.code, server.requests, mailbox.mails]).toEqual(['VALIDATION_ERROR', [], []]);
	expect(error.message).toContain(`data.${field}`);
});

test('a blank that a model had to write is still left out', async () => {
	await run('shop.tag', { note: null, tags: { colour: '' } });
	expect(server.requests[0].body).toEqual({ tags: { colour: '' } });
});
