import { randomUUID } from 'node:crypto';
import { refund } from '../support/actions';
import { until } from '../support/until';
import { ended, startReviewDesk } from './support/approvals';
import { hermesCredentials, n8n, run } from './support/n8n';
import { builtIn, hermes } from './support/workflow';

const ORDERS = ['A', 'B', 'C'];
const REFUNDS = ORDERS.map((order) => refund(order));

let desk;
beforeEach(async () => {
	desk = await startReviewDesk();
});
afterEach(() => desk.close());

/** Sends three refunds through a sub-workflow. */
async function callChild(mode, parameters) {
	const credentials = await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key });
	const nodes = [
		builtIn('executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' }, { name: 'Start' }),
		hermes(credentials, parameters, { onError: 'continueRegularOutput' }),
	];
	const child = await n8n.createWorkflow({
		name: `Refund ${mode}`,
		nodes: nodes.map((node) => ({ ...node, id: randomUUID(), position: [0, 0] })),
		connections: { Start: { main: [[{ node: 'Hermes', type: 'main', index: 0 }]] } },
		settings: { executionOrder: 'v1' },
	});
	await n8n.activate(child);
	const workflowId = { __rl: true, mode: 'id', value: child.id };
	const call = builtIn('executeWorkflow', 1.2, { workflowId, mode }, { name: 'Call' });
	return await run([call], REFUNDS);
}

/** What the parent gets back from a sub-workflow that is set to wait. */
async function parentsResults(mode) {
	const { id } = await callChild(mode, { onApprovalRequired: 'requestAndWait' });
	for (const approval of await desk.pending(3)) await desk.decide(approval, 'approve');
	await until(() => desk.orders().length === 3);
	return (await ended(n8n, id)).output('Call');
}

// What the manual says of sub-workflows that wait.
if (process.env.N8N_VERSION.startsWith('1.')) {
	test.each(['once', 'each'])(
		'in mode %s, n8n 1 asks without sleeping, and says so',
		async (mode) => {
			const held = {
				status: 'approval_required',
				result: { note: expect.stringContaining('cannot wait') },
			};
			expect(await parentsResults(mode)).toMatchObject([held, held, held]);
		},
	);

	test('Send and Wait asks nobody, and is no yes', async () => {
		const parameters = { resource: 'approval', operation: 'sendAndWait' };
		const { id } = await callChild('once', parameters);
		const refused = { approved: false, error: { code: 'CANNOT_WAIT' } };
		expect((await ended(n8n, id)).output('Call')).toMatchObject([refused, refused, refused]);
		expect(desk.stored('approvals')).toEqual([]);
	});
} else {
	test('run once with all items, every result comes back', async () => {
		expect(await parentsResults('once')).toMatchObject(
			ORDERS.map((refunded) => ({ status: 'completed', result: { body: { refunded } } })),
		);
	});

	test('run once for each item, n8n loses all results but one', async () => {
		expect(await parentsResults('each')).toHaveLength(1);
	});
}
