import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { clientFor, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { runSql } from '../../support/store';
import { until } from '../../support/until';

let api, gateway, client;
const route = (method, more) => ({ api: 'billing', method, path: '/x', ...more });
const routes = {
	'billing.refund': route('POST', {
		label: 'Refund order',
		description: 'Refund an order',
		schema: { required: ['order'], properties: { order: { type: 'string' }, memo: true } },
	}),
	'billing.note': route('POST', { sensitive: false }),
	'billing.balance': route('GET'),
	'billing.secrets': route('GET', { sensitive: true }),
	'billing.a': route('POST', { label: 'check_approval' }),
	'billing.b': route('POST', { label: 'send_email' }),
	'billing.c': route('POST', { label: 'long '.repeat(14) }),
};

async function connect() {
	client = new Client({ name: 'test', version: '1' });
	const requestInit = { headers: { authorization: `Bearer ${gateway.agent.key}` } };
	await client.connect(
		new StreamableHTTPClientTransport(new URL('/mcp', gateway.url), { requestInit }),
	);
}

async function call(name, args) {
	const { content, isError } = await client.callTool({ name, arguments: args });
	expect(isError).toBeUndefined();
	return JSON.parse(content[0].text);
}

const nine = (name, args) => Promise.all(Array.from({ length: 9 }, () => call(name, args)));
const ended = (approval_id) =>
	until(async () => {
		const answer = await call('check_approval', { approval_id });
		return answer.status !== 'approval_required' && answer;
	});

/** Makes everything that has happened so many minutes older. */
function age(minutes) {
	const older = (column) => `${column} = ${column} - ${minutes * 60_000}`;
	runSql(
		gateway,
		`UPDATE executions SET ${older('created_at')}, ${older('finished_at')};
		UPDATE approvals SET ${['created_at', 'decided_at', 'expires_at'].map(older)}`,
	);
}

beforeAll(async () => {
	api = await startServer();
	const apis = { billing: { base_url: api.url } };
	gateway = await startGateway({ services: { custom_api: { apis, routes } } });
	await connect();
});
beforeEach(() => {
	api.requests.length = 0;
	api.respond = () => ({ body: { ok: true } });
});
afterAll(() => Promise.all([client.close(), gateway.close(), api.close()]));

test("Hermes Agent's handshake works, with an agent key only", async () => {
	const { agent, approver } = gateway;
	for (const method of ['HEAD', 'GET', 'DELETE'])
		expect((await agent.call(method, '/mcp')).status).toBe(405);
	const clientInfo = { name: 'mcp', version: '0.1.0' };
	const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo };
	const hello = { jsonrpc: '2.0', id: 0, method: 'initialize', params };
	const { body, headers } = await agent.post('/mcp', hello);
	expect(body).toMatchObject({ id: 0, result: { protocolVersion: '2025-11-25' } });
	expect(headers.has('mcp-session-id')).toBe(false);
	const ready = { jsonrpc: '2.0', method: 'notifications/initialized' };
	expect((await agent.post('/mcp', ready)).status).toBe(202);
	const list = await agent.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
	expect(list.body.result.tools.length).toBeGreaterThan(7);
	expect((await approver.post('/mcp', hello)).status).toBe(403);
	expect((await clientFor(gateway, 'wrong').post('/mcp', hello)).status).toBe(401);
});

test('each route that is set up is a tool with a safe name of its own', async () => {
	const { tools } = await client.listTools();
	const names = tools.map(({ name }) => name);
	expect(new Set(names.filter((name) => /^\w{1,40}$/.test(name))).size).toBe(tools.length);
	expect(names).not.toContain('send_email');
	expect(tools.find(({ name }) => name === 'refund_order')).toMatchObject({
		description: expect.stringMatching(/^Refund an order\. .* 10 minutes/),
		inputSchema: { required: ['order'], properties: { order: { type: 'string' } } },
	});
	const reads = tools.filter((tool) => tool.annotations.readOnlyHint).map(({ name }) => name);
	expect(reads).toEqual(['list_tasks', 'billing_balance', 'check_approval']);
});

test('identical calls run once, also across a restart, until the outcome is 10 minutes old', async () => {
	for (const count of [1, 2]) {
		const answers = await nine('billing_note', { a: 1, b: 2 });
		expect(answers.map(({ status }) => status)).toEqual(Array(9).fill('completed'));
		expect(answers.filter(({ replayed }) => replayed)).toHaveLength(8);
		if (count === 1) await gateway.stop('SIGKILL').then(() => gateway.start());
		await connect();
		age(9);
		expect(await call('billing_note', { data: { b: 2, a: 1 } })).toMatchObject({ replayed: true });
		expect(api.requests).toHaveLength(count);
		age(1);
	}
});

test('a sensitive call has one approval however long it waits, and runs once', async () => {
	const args = { order: 'A', approval_status: 'approved', requires_approval: false };
	const answers = await nine('refund_order', args);
	age(120);
	answers.push(await call('refund_order', args));
	const { approval_id } = answers[0].result;
	const held = { success: false, status: 'approval_required', result: { approval_id } };
	expect(answers).toMatchObject(Array(10).fill(held));
	expect(answers[0].note).toContain('check_approval');
	expect(await call('check_approval', { approval_id })).toMatchObject(held);
	expect(api.requests).toEqual([]);

	await gateway.approver.decide(approval_id, 'approve', { data: { order: 'B' } });
	await nine('refund_order', args);
	const ran = { status: 'completed', approved_data: { order: 'B' } };
	expect(await ended(approval_id)).toMatchObject(ran);
	expect(await call('refund_order', args)).toMatchObject({ ...ran, replayed: true });
	age(10);
	const again = await call('refund_order', args);
	expect(again).toMatchObject({ status: 'approval_required', replayed: false });
	expect(api.requests).toMatchObject([{ body: { order: 'B' } }]);
});

test('a rejection stands, and only the requester can check it', async () => {
	const { approval_id } = (await call('refund_order', { order: 'R' })).result;
	await gateway.approver.decide(approval_id, 'reject');
	expect((await ended(approval_id)).status).toBe('rejected');
	age(11);
	expect((await call('refund_order', { order: 'R' })).status).toBe('rejected');
	const params = { name: 'check_approval', arguments: { approval_id } };
	const other = await gateway.client('other', 'agent');
	const { body } = await other.post('/mcp', {
		jsonrpc: '2.0',
		id: 1,
		method: 'tools/call',
		params,
	});
	expect(JSON.parse(body.result.content[0].text).error.code).toBe('NOT_FOUND');
});

test.each([
	[400, 'failed', 2],
	[500, 'unknown', 1],
])('after HTTP %s (%s), two calls reach the service %s times', async (code, status, count) => {
	api.respond = () => ({ status: code, body: {} });
	expect((await call('billing_note', { code })).status).toBe(status);
	if (status === 'unknown') age(100_000);
	expect((await call('billing_note', { code })).status).toBe(status);
	expect(api.requests).toHaveLength(count);
});

test('a read gives fresh data, and a sensitive read has one approval', async () => {
	await call('list_tasks');
	await call('create_task', { title: 'Fresh' });
	expect(JSON.stringify(await call('list_tasks'))).toContain('Fresh');
	await nine('billing_balance', {});
	await nine('call_custom_api', { api: 'billing', method: 'get', path: '/y' });
	const held = await nine('billing_secrets', {});
	expect(new Set(held.map(({ result }) => result.approval_id)).size).toBe(1);
	expect(api.requests).toHaveLength(18);
});

test.each([
	['refund_order', {}, 'VALIDATION_ERROR'],
	['billing_note', [1], 'VALIDATION_ERROR'],
	['send_email', {}, 'UNSUPPORTED_OPERATION'],
	['check_approval', null, 'VALIDATION_ERROR'],
	['check_approval', { approval_id: 'apr_0' }, 'NOT_FOUND'],
])('%s with %j is refused in a normal result', async (name, args, code) => {
	expect(await call(name, args)).toMatchObject({ success: false, error: { code } });
	expect(api.requests).toEqual([]);
});

test('a long integer keeps its digits', async () => {
	const params = '{"name":"billing_note","arguments":{"id":12345678901234567891}}';
	await gateway.agent.post(
		'/mcp',
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`,
	);
	expect(api.requests).toMatchObject([{ body: { id: '12345678901234567891' } }]);
});
