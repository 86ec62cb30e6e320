import { startGateway } from '../support/gateway';
import { configFor, refundOf, ruling } from '../support/policy';
import { startServer } from '../support/server';
import { ended } from './support/approvals';
import { hermesCredentials, n8n, run } from './support/n8n';
import { hermes } from './support/workflow';

let billing, gateway;
beforeAll(async () => {
	billing = await startServer();
	gateway = await startGateway(configFor(billing));
});
afterAll(() => Promise.all([gateway.close(), billing.close()]));

test("the manual's policy behaves as written", async () => {
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	const parameters = {
		onApprovalRequired: 'requestAndWait',
		advancedOptions: { extraServices: 'billing' },
	};
	const whatsapp = {
		action: 'hi',
		target_service: 'whatsapp',
		operation: 'send',
		data: { to: '+15550100' },
	};
	const items = [refundOf(40), refundOf(6000), refundOf(4000), whatsapp];
	const { id } = await run(
		[hermes(credentials, parameters, { onError: 'continueRegularOutput' })],
		items,
	);

	const [middling, big] = (await gateway.approver.get('/v1/approvals')).body.data;
	for (const name of ['finance-lead', 'controller']) {
		expect(billing.requests).toHaveLength(1);
		await gateway.cli('approvals', 'approve', big.id, '--as', name);
	}
	await gateway.cli('approvals', 'approve', middling.id);

	expect((await ended(n8n, id)).output('Hermes').map(ruling)).toEqual([
		'completed small-refunds',
		'completed big-refunds',
		'LIMIT_EXCEEDED daily-refunds',
		'BLOCKED_ACTION no-whatsapp',
	]);
	expect(billing.requests.map(({ body }) => body.amount)).toEqual([40, 6000]);
});
