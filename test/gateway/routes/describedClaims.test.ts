import { createHash } from 'node:crypto';
import { createTask } from '../../support/actions';
import { rowsOf, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

let gateway, workflow, worker;
const schema = {
	type: 'object',
	required: ['amount'],
	properties: { amount: { type: 'number' }, note: { type: 'string' } },
};
beforeAll(async () => {
	workflow = await startServer();
	const routes = {
		'shop.own': {
			api: 'shop',
			method: 'POST',
			path: '/own',
			sensitive: true,
			schema: { required: ['id'] },
		},
	};
	gateway = await startGateway({
		services: { custom_api: { apis: { shop: { base_url: workflow.url } }, routes } },
		policy: {
			rules: [
				{
					name: 'small',
					route: ['stripe.refund', 'n8n_tool.refund'],
					when: 'data.amount <= 5',
					effect: 'allow',
				},
				{
					name: 'huge',
					route: 'n8n_tool.*',
					when: 'data.amount > 1000',
					effect: 'block',
					message: 'Too much.',
				},
			],
			limits: [{ name: 'three', route: 'n8n_tool.refund', per: '1d', count: 3 }],
		},
	});
	worker = await gateway.client('payer', 'worker');
});
beforeEach(() => {
	workflow.requests.length = 0;
	workflow.respond = () => ({ body: [{ id: 're_1' }] });
});
afterAll(() => Promise.all([gateway.close(), workflow.close()]));

const claim = (route, details) =>
	worker.post('/v1/claims', { url: `${workflow.url}/${route}`, routes: [route], ...details });
const action = (route, data) => ({
	action: 'act',
	target_service: route.split('.')[0],
	operation: route.split('.')[1],
	data,
});
const execute = async (route, data) => (await gateway.agent.execute(action(route, data))).body;

test("a claim's fields are checked and listed, and it needs approval unless a rule allows it", async () => {
	await claim('stripe.refund', { description: 'Refund a charge', schema, needs_approval: true });
	expect((await execute('stripe.refund', { amount: '9' })).error.message).toBe(
		'data.amount must be a number.',
	);
	expect((await execute('stripe.refund', { amount: 999999 })).status).toBe('approval_required');
	expect((await execute('stripe.refund', { amount: 5, note: null })).status).toBe('completed');
	expect(workflow.requests.map(({ body }) => body.data)).toEqual([{ amount: 5 }]);

	const { services } = (await gateway.agent.get('/v1/capabilities')).body;
	expect(services.find(({ name }) => name === 'stripe').schemas.refund).toMatchObject({
		...schema,
		description: 'Refund a charge',
	});
	const listed = await gateway.agent.post(
		'/mcp',
		{ jsonrpc: '2.0', id: 1, method: 'tools/list' },
		{ accept: 'application/json, text/event-stream' },
	);
	expect(listed.body.result.tools.find(({ name }) => name === 'stripe_refund')).toMatchObject({
		description: expect.stringContaining('Refund a charge'),
		inputSchema: { required: ['amount'] },
	});
});

test('a claim takes nothing away from the config or the catalog', async () => {
	for (const route of ['shop.own', 'gmail.send'])
		await claim(route, { needs_approval: false, read_only: true, schema: {} });
	expect((await execute('shop.own', {})).error.code).toBe('VALIDATION_ERROR');
	expect((await execute('shop.own', { id: 1 })).status).toBe('approval_required');
	expect((await execute('gmail.send', { to: 'a@example.com' })).status).toBe('approval_required');
});

test('a broken schema is refused when the route is claimed', async () => {
	expect((await claim('shop.broken', { schema: { requierd: ['a'] } })).body.error.code).toBe(
		'INVALID_SCHEMA',
	);
});

test.each([
	['its own id', (id) => id, 'failed'],
	['another id', () => 'exe_other', 'unknown'],
])('"not done" with %s is %s', async (_, idOf, status) => {
	await claim('shop.pay', {});
	workflow.respond = ({ body }) => ({
		body: [
			{
				error: { code: 'NOT_DONE', message: 'Declined.', details: { execution_id: idOf(body.id) } },
			},
		],
	});
	expect((await execute('shop.pay', {})).status).toBe(status);
});

test('a read that breaks off has failed, and is never a repeat', async () => {
	await claim('shop.look', { read_only: true });
	const read = async () =>
		(await gateway.agent.execute({ ...action('shop.look', {}), on_repeat: 'block' })).body.status;
	expect([await read(), await read()]).toEqual(['completed', 'completed']);
	workflow.respond = () => ({ status: 500, body: {} });
	expect(await read()).toBe('failed');
});

test('approval.finished comes once for each way that a request ends, and only for the chosen routes', async () => {
	const listener = await startServer();
	await gateway.approver.post('/v1/subscriptions', {
		url: listener.url,
		events: ['approval.finished'],
		routes: ['tasks.*'],
	});
	const ask = async (given) =>
		(await gateway.agent.post('/v1/approvals', { ...given, on_approval: 'execute' })).body.result
			.approval_id;
	await gateway.approver.decide(await ask(action('stripe.refund', { amount: 70 })), 'reject');
	await gateway.approver.decide(await ask(createTask('No')), 'reject');
	await gateway.approver.decide(await ask(createTask('Yes')), 'approve');
	await until(() => listener.requests.length === 2);
	await ask(createTask('Late'));
	gateway.clock.advance(8 * 24 * 3600_000);
	await gateway.approver.get('/v1/approvals');
	await until(() => listener.requests.length === 3);
	expect(listener.requests.map(({ body }) => body.data.outcome.status)).toEqual([
		'rejected',
		'completed',
		'expired',
	]);
	await listener.close();
});

test('a subscription is released by its secret, and by nothing else', async () => {
	const { id, secret } = (await claim('shop.gone', {})).body;
	const release = async (text) =>
		(
			await gateway.agent.post(`/v1/subscriptions/${id}/release`, {
				proof: createHash('sha256').update(text).digest('hex'),
			})
		).status;
	expect([await release('other'), await release(secret)]).toEqual([404, 200]);
	expect(rowsOf(gateway, 'subscriptions').map((row) => row.id)).not.toContain(id);
});

test('a review that follows policy passes what a rule allows, and counts toward limits', async () => {
	const review = async (amount) =>
		(
			await gateway.agent.post('/v1/approvals', {
				...action('n8n_tool.refund', { amount }),
				on_approval: 'report',
				review: 'unless_allowed',
			})
		).body;
	expect(await review(5)).toMatchObject({ status: 'completed', result: { approved: true } });
	expect((await review(2000)).error.details.message).toBe('Too much.');
	const held = [await review(50), await review(60)];
	await gateway.approver.decide(held[0].result.approval_id, 'approve');
	expect((await review(4)).status).toBe('completed');
	expect((await review(3)).error.code).toBe('LIMIT_EXCEEDED');
	expect(
		(await gateway.approver.decide(held[1].result.approval_id, 'approve')).body.error.code,
	).toBe('LIMIT_EXCEEDED');
});
