import { startGateway } from '../support/gateway';
import { blocksIn, readPage } from '../support/pages';
import { startServer } from '../support/server';
import { hermesCredentials, run } from './support/n8n';
import { hermes } from './support/workflow';

test("the manual's billing.refund works after a config edit", async () => {
	const billing = await startServer();
	const [sample] = blocksIn('yaml', [readPage('docs/services/custom-api.md')]);
	const config = sample.text.replace('https://billing.example.com', billing.url);
	const gateway = await startGateway(config, { BILLING_TOKEN: 'billing-token' });
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	const refund = (amount) => ({
		action: 'refund_order',
		target_service: 'billing',
		operation: 'refund',
		data: { order_id: 'A 1', amount },
	});

	const execution = await run(
		[hermes(credentials, { onApprovalRequired: 'returnStatus' })],
		[refund(20), refund(80)],
	).finally(() => Promise.all([gateway.close(), billing.close()]));

	expect(execution.output('Hermes')).toMatchObject([
		{ status: 'completed' },
		{ status: 'approval_required' },
	]);
	expect(billing.requests).toMatchObject([
		{ path: '/v2/orders/A%201/refunds', body: { amount: 20 } },
	]);
});
