import { submit } from '../gateway/support/agentTasks';
import { refund } from '../support/actions';
import { startAgent } from '../support/fakeAgent';
import { expectAsPinned, savedWorkflows } from '../support/savedWorkflows';
import { until } from '../support/until';
import { startModel } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { hermesCredentials, n8n } from './support/n8n';
import { asReleaseStoredIt } from './support/storedExecution';

let agent, desk, model;
beforeAll(async () => {
	agent = await startAgent();
	agent.script = async (run) => (await submit(run, { summary: 'Quiet' }), run.untilStopped());
	const args = { route: 'custom_api.request', data: JSON.stringify(refund('T').data) };
	model = await startModel([{ tool: 'Hermes', args }, 'Done.']);
});
// A gateway for each test, since a second would otherwise repeat the actions of the first.
beforeEach(async () => {
	desk = await startReviewDesk({ agent: agent.config });
	agent.connect(desk.gateway.url, desk.gateway.agent.key);
});
afterEach(() => desk.close());
afterAll(() => Promise.all([agent.close(), model.close()]));

/** Imports the workflow, with a credential for this client's key. */
async function imported(workflow, { key } = desk.gateway.agent) {
	const hermes = await hermesCredentials(desk.gateway.url, { apiKey: key });
	const connection = { apiKey: 'unused', url: `${model.url}/v1` };
	const openAi = { openAiApi: await n8n.createCredential('Model', 'openAiApi', connection) };
	const nodes = workflow.nodes.map((node) =>
		node.credentials ? { ...node, credentials: node.name === 'Model' ? openAi : hermes } : node,
	);
	return n8n.createWorkflow({ ...workflow, nodes });
}

async function runToEnd(workflow, meanwhile) {
	const id = await n8n.runManually(await imported(workflow), 'Input');
	await meanwhile?.(id);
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

async function perform(workflow, operation) {
	const action = { action: operation, target_service: 'shop', operation, data: { order: 'K' } };
	const worker = await desk.gateway.client('shop', 'worker');
	return trigger(workflow, worker, () => desk.gateway.agent.execute(action));
}

async function callTool(workflow, meanwhile) {
	await runToEnd(workflow, meanwhile);
	return { toldToModel: model.toolReplies().map((reply) => JSON.parse(reply)) };
}

const RUN = {
	'action.executeAction.requestAndWait': (workflow, wake = approve) => runToEnd(workflow, wake),
	'agentTask.run': runToEnd,
	'approval.sendAndWait': (workflow) => runToEnd(workflow, approve),
	'execution.reportNotDone': (workflow) => perform(workflow, 'restock'),
	tool: (workflow, wake = approve) => callTool(workflow, wake),
	'trigger.actions': (workflow) => perform(workflow, 'ship'),
	'trigger.events': (workflow) =>
		trigger(workflow, desk.gateway.agent, () =>
			desk.gateway.agent.post('/v1/approvals', refund('L')),
		),
};

test.each(savedWorkflows('n8n'))('$name gives what the release gave', async (workflow) => {
	const result = await RUN[workflow.name](workflow);
	expectAsPinned(workflow, { ...result, refunds: desk.orders() });
});

test.each(['action.executeAction.requestAndWait', 'tool'])(
	'%s wakes from a sleep that the release began',
	async (name) => {
		const workflow = savedWorkflows('n8n').find((saved) => saved.name === name);
		const result = await RUN[name](workflow, async (id) => {
			const [approval] = await desk.pending(1);
			await asReleaseStoredIt(name, id, approval.id);
			await approve();
		});
		expectAsPinned(workflow, { ...result, refunds: desk.orders() });
	},
);
