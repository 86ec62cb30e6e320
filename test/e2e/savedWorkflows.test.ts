import { submit } from '../gateway/support/agentTasks';
import { refund } from '../support/actions';
import { startAgent } from '../support/fakeAgent';
import { expectAsPinned, savedWorkflows } from '../support/savedWorkflows';
import { until } from '../support/until';
import { ended, startReviewDesk } from './support/approvals';
import { hermesCredentials, n8n } from './support/n8n';

let agent, desk;
beforeAll(async () => {
	agent = await startAgent();
	desk = await startReviewDesk({ agent: agent.config });
	agent.connect(desk.gateway.url, desk.gateway.agent.key);
	agent.script = async (run) => (await submit(run, { summary: 'Quiet' }), run.untilStopped());
});
afterAll(() => Promise.all([desk.close(), agent.close()]));

/** Imports the workflow, with a credential for this client's key. */
async function imported(workflow, { key } = desk.gateway.agent) {
	const credentials = await hermesCredentials(desk.gateway.url, { apiKey: key });
	const nodes = workflow.nodes.map((node) => (node.credentials ? { ...node, credentials } : node));
	return n8n.createWorkflow({ ...workflow, nodes });
}

async function runToEnd(workflow, meanwhile) {
	const id = await n8n.runManually(await imported(workflow), 'Input');
	await meanwhile?.();
	return { output: (await ended(n8n, id)).output('Hermes') };
}

const approve = async () => desk.decide((await desk.pending(1))[0], 'approve', { comment: 'Fine' });

async function trigger(workflow, client, cause) {
	const saved = await imported(workflow, client);
	await n8n.activate(saved);
	const { body: answer } = await cause();
	const path = `/executions?filter=${encodeURIComponent(JSON.stringify({ workflowId: saved.id }))}`;
	const { id } = await until(async () => (await n8n.request('GET', path)).results[0]);
	const output = (await ended(n8n, id)).output('Hermes');
	await n8n.deactivate(saved);
	return { output, answer };
}

const ship = { action: 'ship', target_service: 'shop', operation: 'ship', data: { order: 'K' } };

const RUN = {
	'action.executeAction.requestAndWait': (workflow) => runToEnd(workflow, approve),
	'agentTask.run': runToEnd,
	'approval.sendAndWait': (workflow) => runToEnd(workflow, approve),
	'trigger.actions': async (workflow) =>
		trigger(workflow, await desk.gateway.client('shop', 'worker'), () =>
			desk.gateway.agent.execute(ship),
		),
	'trigger.events': (workflow) =>
		trigger(workflow, desk.gateway.agent, () =>
			desk.gateway.agent.post('/v1/approvals', refund('L')),
		),
};

test.each(savedWorkflows('n8n'))('$name gives what the release gave', async (workflow) => {
	desk.billing.requests.length = 0;
	const result = await RUN[workflow.name](workflow);
	expectAsPinned(workflow, { ...result, refunds: desk.orders() });
});
