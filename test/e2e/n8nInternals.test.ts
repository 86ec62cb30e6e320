// One test for each numbered point of hooks/n8nInternals.ts. Waiting needs 2, 3 and 4 in that
// order, so the first of them that fails is the one that broke.
import { once } from 'node:events';
import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { createTask, refund } from '../support/actions';
import { startHermesApi } from '../support/hermesApi';
import { startModel, agentNodes, hermesTool } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { hermesCredentials, n8n, run, trustedTls } from './support/n8n';
import { hermes } from './support/workflow';

let desk, credentials;
const isN8n1 = process.env.N8N_VERSION.startsWith('1.');
beforeAll(async () => {
	desk = await startReviewDesk();
	credentials = await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key });
});
afterAll(() => desk.close());

test('1. execute data is one object for all items of a run, and for each try', async () => {
	const titles = [];
	const api = await startHermesApi(({ body }) => {
		titles.push(body.data.title);
		return titles.length === 2 ? { status: 400, body: {} } : { body: { id: 'task-1' } };
	});
	const retry = { retryOnFail: true, maxTries: 2, waitBetweenTries: 0 };
	const node = hermes(await hermesCredentials(api.url), {}, retry);
	const items = ['A', 'B', 'C'].map((title) => createTask(title));
	const { status } = await run([node], items).finally(api.close);
	// Items that shared nothing would send C in the first try, and such tries would repeat A.
	expect(titles).toEqual(['A', 'B', 'B', 'C']);
	expect(status).toBe('success');
});

describe('while one item with two actions waits for approval', () => {
	let asleep;
	beforeAll(async () => {
		const node = hermes(credentials, { onApprovalRequired: 'requestAndWait' });
		asleep = await run([node], [{ output: [refund('A'), createTask()] }]);
	});

	test("2. a hook's `this` has putExecutionToWait", () => {
		expect(asleep.error).toBeUndefined();
		expect(asleep.status).toBe('waiting');
	});

	test("3. execute data is saved with our key, and the webhook's `this` has it", async () => {
		const [{ url }] = desk.stored('waits');
		const reply = await fetch(url, { method: 'POST' });
		expect([reply.status, await reply.json()]).toEqual([202, { waiting: true }]);
	});

	test('4. a woken node runs again once it is no longer marked as disabled', async () => {
		await desk.decide((await desk.pending(1))[0], 'approve');
		expect((await ended(n8n, asleep.id)).output('Hermes')).toMatchObject([
			{ status: 'completed', result: { body: { refunded: 'A' } } },
			{ status: 'completed', action: 'create_task' },
		]);
	});
});

test('5. an item with error, message and details leaves whole by the error output', async () => {
	const node = hermes(credentials, {}, { onError: 'continueErrorOutput' });
	const execution = await run([node], [{ output: '{"action": ' }]);
	expect(execution.output('Hermes', 0)).toEqual([]);
	expect(execution.output('Hermes', 1)).toMatchObject([
		{ error: 'INVALID_JSON', details: { status: 'failed', error: { code: 'INVALID_JSON' } } },
	]);
});

test("7. under Agent 3 the run data tells the model's arguments from the item's fields", async () => {
	const action = JSON.stringify(createTask());
	const calls = [{ action }, { action, customer: 'eve' }, { action, customer: null }];
	const model = await startModel([...calls.map((args) => ({ tool: 'Hermes', args })), 'Done.']);
	const context = { assignments: [{ id: '1', name: 'customer', value: '={{ $json.customer }}' }] };
	const nodes = await agentNodes(3, model, [hermesTool(credentials, { context })]);
	await run(nodes, [{ customer: 'ana' }]).finally(model.close);
	const results = model.toolReplies().map((reply) => JSON.parse(reply)[0]);
	expect(results.map(({ status, error }) => error?.code ?? status)).toEqual([
		isN8n1 ? 'INVALID_CONTEXT' : 'completed',
		'INVALID_CONTEXT',
		'INVALID_CONTEXT',
	]);
});

test.each([2.2, 3])('8. a tool can tell that Agent %s was given several items', async (version) => {
	const model = await startModel([
		{ tool: 'Hermes', args: { action: JSON.stringify(createTask()) } },
		'Done.',
	]);
	const value = "={{ $('Input').item.json.customer }}";
	const context = { assignments: [{ id: '1', name: 'customer', value }] };
	const nodes = await agentNodes(version, model, [hermesTool(credentials, { context })]);
	await run(nodes, [{ customer: 'ana' }, { customer: 'eve' }]).finally(model.close);
	expect(JSON.parse(model.toolReplies()[0])[0].error.message).toContain('several items');
});

test.each([
	['closed', (socket) => socket.end(), 'failed'],
	['answered in plain HTTP', (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'), 'failed'],
	// n8n 1 keeps only the message, which is the same for a reset after the request was sent.
	['reset', (socket) => socket.resetAndDestroy(), isN8n1 ? 'unknown' : 'failed'],
])('6. a network error tells of a handshake that was %s', async (_, cut, status) => {
	// The first connection is for the capabilities, without which no action is sent.
	const capabilities = createHttpsServer(trustedTls(), (_, response) =>
		response.writeHead(404, { connection: 'close' }).end(),
	);
	let connections = 0;
	const server = createServer((socket) => {
		if (connections++ === 0) capabilities.emit('connection', socket);
		else socket.on('error', () => {}).once('data', () => cut(socket));
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const cutOff = await hermesCredentials(`https://127.0.0.1:${server.address().port}`);
	const node = hermes(cutOff, {}, { onError: 'continueRegularOutput' });
	const execution = await run([node], [createTask()]).finally(() => server.close());
	expect(execution.output('Hermes')).toMatchObject([{ status, error: { code: 'NETWORK_ERROR' } }]);
	expect(execution.output('Hermes')[0].error.message).not.toContain('capabilities');
});
