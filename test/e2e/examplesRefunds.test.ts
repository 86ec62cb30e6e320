import { readFileSync } from 'node:fs';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { ended } from './support/approvals';
import { importExample } from './support/examples';
import { hermesCredentials, n8n } from './support/n8n';

let billing, gateway;
beforeAll(async () => {
	billing = await startServer(({ body }) => ({ body: { refunded: body.amount } }));
	const env = { BILLING_URL: billing.url, BILLING_TOKEN: 'billing-token' };
	gateway = await startGateway(readFileSync('examples/refunds.yaml', 'utf8'), env);
});
afterAll(() => Promise.all([gateway.close(), billing.close()]));

test('a small refund runs at once, an approved one later, and a rejected one never', async () => {
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	const workflow = await importExample('refunds', { Refund: { credentials } });
	const id = await n8n.runManually(workflow, 'Start');

	expect((await n8n.settledExecution(id)).status).toBe('waiting');
	expect(billing.requests).toHaveLength(1);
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
	expect(billing.requests).toMatchObject([
		{ method: 'POST', path: '/orders/1001/refunds', headers },
		{ method: 'POST', path: '/orders/1002/refunds', headers },
	]);
});

test.each([
	[{ amount: 50 }, 'allow'],
	[{ amount: 50.01 }, 'approve'],
	[{ amount: '5' }, 'VALIDATION_ERROR'],
	[{ amount: 5, currency: 'BTC' }, 'VALIDATION_ERROR'],
	[{ amount: 2001 }, 'LIMIT_EXCEEDED'],
])('the config judges %j as %s', async (more, verdict) => {
	const data = { order_id: '7', ...more };
	const action = { action: 'refund_order', target_service: 'billing', operation: 'refund', data };
	const { body } = await gateway.agent.post('/v1/actions/dry-run', action);
	expect(body.error?.code ?? body.result.decision).toBe(verdict);
});
