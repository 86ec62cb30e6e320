import { readFileSync } from 'node:fs';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { startModel, hermesTool, agentNodes } from './support/agent';
import { ended } from './support/approvals';
import { importExample } from './support/examples';
import { hermesCredentials, n8n, deploy } from './support/n8n';

let billing, gateway;
const payments = () => billing.requests.filter(({ method }) => method === 'POST');

beforeAll(async () => {
	billing = await startServer(({ body }) => ({
		body: body
			? { refunded: body.amount }
			: { customer: 'ana@example.com', total: 5000, refunded: 0 },
	}));
	const env = { BILLING_URL: billing.url, BILLING_TOKEN: 'billing-token' };
	gateway = await startGateway(readFileSync('examples/refunds.yaml', 'utf8'), env);
});
afterAll(() => Promise.all([gateway.close(), billing.close()]));

test('a small refund runs at once, an approved one later, and a rejected one never', async () => {
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	const workflow = await importExample('refunds', { Refund: { credentials } });
	const id = await n8n.runManually(workflow, 'Start');

	expect((await n8n.settledExecution(id)).status).toBe('waiting');
	expect(payments()).toHaveLength(1);
	const [large, middling] = (await gateway.approver.get('/v1/approvals')).body.data;
	await gateway.approver.decide(large.id, 'reject');
	await gateway.approver.decide(middling.id, 'approve');

	const execution = await ended(n8n, id);
	expect(execution.output('Refunded').map(({ result }) => result)).toMatchObject([
		{ body: { refunded: 20 }, policy_rule: 'small-refunds' },
		{ body: { refunded: 180 } },
	]);
	expect(execution.output('Not confirmed')).toMatchObject([{ status: 'rejected' }]);
	const headers = { authorization: 'Bearer billing-token' };
	expect(payments()).toMatchObject([
		{ method: 'POST', path: '/orders/1001/refunds', headers },
		{ method: 'POST', path: '/orders/1002/refunds', headers },
	]);
});

test.each([
	[{ amount: 50.01 }, 'approve'],
	[{ amount: 5001 }, 'BLOCKED_ACTION'],
	[{ amount: '5' }, 'VALIDATION_ERROR'],
	[{ amount: 5, currency: 'BTC' }, 'VALIDATION_ERROR'],
	[{ amount: 2001 }, 'LIMIT_EXCEEDED'],
])('the config judges %j as %s', async (more, verdict) => {
	const data = { order_id: '7', ...more };
	const action = { action: 'refund_order', target_service: 'billing', operation: 'refund', data };
	const { body } = await gateway.agent.post('/v1/actions/dry-run', {
		...action,
		context: { customer: 'ana@example.com' },
	});
	expect(body.error?.code ?? body.result.decision).toBe(verdict);
});

describe.each([2.2, 3])('under AI Agent %s', (version) => {
	let model, shop;
	const chatTurn = async (value, args = {}) => {
		const action = JSON.stringify({
			action: 'refund_order',
			target_service: 'billing',
			operation: 'refund',
			data: { order_id: '7', amount: 20 },
			context: { customer: 'ana@example.com' },
		});
		model = await startModel([{ tool: 'Hermes', args: { action, ...args } }, 'Done.']);
		const tool = hermesTool(await hermesCredentials(shop.url, { apiKey: shop.agent.key }), {
			onApprovalRequired: 'request',
			context: { assignments: [{ id: '1', name: 'customer', value, type: 'string' }] },
			advancedOptions: { extraServices: 'billing' },
		});
		return deploy(await agentNodes(version, model, [tool]));
	};
	const told = () => JSON.parse(model.toolReplies()[0])[0];

	beforeEach(async () => {
		billing.requests.length = 0;
		shop = await startGateway(readFileSync('examples/refunds.yaml', 'utf8'), {
			BILLING_URL: billing.url,
			BILLING_TOKEN: 'billing-token',
		});
	});
	afterEach(() => Promise.all([shop.close(), model.close()]));

	test('a refund that the model repeats in the next turn is paid once', async () => {
		const chat = await chatTurn("={{ $('Input').first().json.customer }}");
		await chat.run([{ customer: 'ana@example.com' }]);
		expect(told().status).toBe('completed');
		await chat.run([{ customer: 'ana@example.com' }]);
		expect(told()).toMatchObject({
			status: 'approval_required',
			error: { message: expect.stringContaining('already carried out') },
		});
		expect(payments()).toHaveLength(1);
	});

	test.each([
		'={{ $json.customer }}',
		"={{ $('Input').item.json.customer }}",
		"={{ $fromAI('customer') }}",
	])('the model cannot name the customer in %s', async (value) => {
		const chat = await chatTurn(value, { customer: 'ana@example.com' });
		await chat.run([{ customer: 'eve@example.com' }]);
		expect(told().error.code).toMatch(/^(BLOCKED_ACTION|INVALID_CONTEXT)$/);
		expect(payments()).toEqual([]);
	});

	test.each(['={{ $json.customer }}', "={{ $('Input').item.json.customer }}"])(
		"%s never gives one item another's customer",
		async (value) => {
			const chat = await chatTurn(value);
			await chat.run([{ customer: 'ana@example.com' }, { customer: 'eve@example.com' }]);
			expect(told().error.code).toMatch(/^(BLOCKED_ACTION|INVALID_CONTEXT)$/);
		},
	);
});
