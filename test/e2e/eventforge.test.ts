import { startPlane } from '../support/fakePlane';
import { startGateway } from '../support/gateway';
import { hermesCredentials, run } from './support/n8n';
import { hermes } from './support/workflow';

test('n8n reads from EventForge freely, and decides there only once a person has approved', async () => {
	const plane = await startPlane({ generation: 'july' });
	const gateway = await startGateway({ services: { eventforge: { base_url: plane.url } } });
	try {
		// In Full Auto the node holds nothing back, so the gateway must.
		const credentials = await hermesCredentials(gateway.url, {
			apiKey: gateway.agent.key,
			approvalMode: 'full_auto_mode',
		});
		const proposal = plane.addAction();
		const actionOf = (operation, data) => ({
			action: `ef_${operation}`,
			target_service: 'eventforge',
			operation,
			data,
		});
		const decision = actionOf('approve_action', { action_id: proposal.id, approved: true });
		const outputOf = async (items) =>
			(await run([hermes(credentials, { onApprovalRequired: 'returnStatus' })], items)).output(
				'Hermes',
			);

		expect(await outputOf([actionOf('list_pending_actions', {}), decision])).toMatchObject([
			{ status: 'completed', result: { pending: [{ id: proposal.id }] } },
			{ status: 'approval_required', error: { details: { http_status: 403 } } },
		]);
		expect(proposal.status).toBe('pending');

		const { approval_id } = (await gateway.agent.post('/v1/approvals', decision)).body.result;
		await gateway.approver.decide(approval_id, 'approve');
		expect(await outputOf([{ ...decision, approval_id }])).toMatchObject([{ status: 'completed' }]);
		expect(proposal.status).toBe('approved');
	} finally {
		await Promise.all([gateway.close(), plane.close()]);
	}
});
