import { NodeHelpers } from 'n8n-workflow';
import { built } from '../../scripts/lib/engine/built';
import { ask, PATH } from '../gateway/support/agentTasks';
import { createTask, refund } from '../support/actions';
import { startAgent } from '../support/fakeAgent';
import { startGateway } from '../support/gateway';
import { outputOf, runInEngine } from '../support/node';
import { expectAsPinned, savedWorkflows } from '../support/savedWorkflows';
import { startServer } from '../support/server';
import { runSql } from '../support/store';
import { until } from '../support/until';

let agent, billing, gateway;
beforeAll(async () => {
	agent = await startAgent();
	billing = await startServer(({ body }) => ({ body: { refunded: body.order } }));
	const services = { custom_api: { apis: { billing: { base_url: billing.url } } } };
	gateway = await startGateway({ agent: agent.config, services });
	agent.connect(gateway.url, gateway.agent.key);
	agent.script = async (run) => (await ask(run, 'Which day?'), run.untilStopped());
});
afterAll(() => Promise.all([gateway.close(), agent.close(), billing.close()]));

async function decided(action, decision) {
	const { approval_id } = (await gateway.agent.post('/v1/approvals', action)).body.result;
	await gateway.approver.decide(approval_id, decision, { comment: 'Checked' });
	return approval_id;
}

async function taskWithQuestion() {
	const { id } = (await gateway.agent.post(PATH, { prompt: 'Choose a day', schema: {} })).body;
	await until(async () => (await gateway.agent.get(`${PATH}/${id}`)).body.question);
	return { id };
}

async function stalledTask() {
	const { id } = await taskWithQuestion();
	const stalled = "status = 'stalled', question = NULL, question_id = NULL";
	runSql(gateway, `UPDATE agent_tasks SET ${stalled} WHERE id = '${id}'`);
	return { id };
}

async function execution() {
	await gateway.agent.execute(createTask());
	return { id: (await gateway.agent.get('/v1/executions')).body.data[0].id };
}

/** Makes the record that a workflow works on, and gives the fields to add to its input. */
const GIVEN = {
	'action.executeApprovedAction': async () => ({
		approval_id: await decided(refund('G'), 'approve'),
	}),
	// Execute Action's workflow has made the same task, of which this would be a repeat.
	'action.validateAction': () => gateway.clock.advance(13 * 3_600_000),
	'activity.getAll': execution,
	'agentTask.cancel': taskWithQuestion,
	'agentTask.get': taskWithQuestion,
	'agentTask.getAll': taskWithQuestion,
	'agentTask.reply': taskWithQuestion,
	'agentTask.restart': taskWithQuestion,
	'agentTask.resume': stalledTask,
	'approval.get': async () => ({ id: await decided(refund('I'), 'approve') }),
	'approval.getAll': async () => ({ id: await decided(refund('J'), 'reject') }),
	'execution.get': execution,
	'execution.getAll': execution,
};

/** Later versions offer more, so one service stands for all. */
function withOneService(item) {
	const services = item.result.services.filter(({ name }) => name === 'reminders');
	return { ...item, result: { ...item.result, services } };
}

test.each(savedWorkflows('engine'))('$name gives what the release gave', async (workflow) => {
	const { name, nodes, connections, pinData } = workflow;
	const given = await GIVEN[name]?.();
	billing.requests.length = 0;
	const run = await runInEngine({
		nodes: nodes.filter((node) => node.name !== 'Input'),
		connections,
		items: pinData.Input.map(({ json }) => ({ ...json, ...given })),
		credential: { baseUrl: gateway.url, apiKey: gateway.agent.key },
	});
	expect(run.data.resultData.error).toBeUndefined();
	const output = outputOf(run);
	expectAsPinned(workflow, {
		output: name === 'action.getCapabilities' ? output.map(withOneService) : output,
		refunds: billing.requests.map(({ body }) => body.order),
	});
});

describe('there is a saved workflow', () => {
	const nodes = ['engine', 'n8n'].flatMap(savedWorkflows).flatMap(({ nodes }) => nodes);
	const valuesOf = ({ options }) => options.map(({ value }) => value);
	/** With the defaults, which n8n leaves out of a saved workflow. */
	const savedParameters = (description) =>
		nodes
			.filter(({ type }) => type === `n8n-nodes-hermes.${description.name}`)
			.map((node) =>
				NodeHelpers.getNodeParameters(
					description.properties,
					node.parameters,
					true,
					false,
					node,
					description,
				),
			);

	test('for each operation of Hermes', () => {
		const { description } = new built.Hermes();
		const offered = description.properties
			.filter(({ name }) => name === 'operation')
			.flatMap((field) =>
				valuesOf(field).map((value) => `${field.displayOptions.show.resource}.${value}`),
			);
		const saved = savedParameters(description).map((set) => `${set.resource}.${set.operation}`);
		expect(new Set(saved)).toEqual(new Set(offered));
	});

	test('for each mode of Hermes Trigger', () => {
		const { description } = new built.HermesTrigger();
		const offered = valuesOf(description.properties.find(({ name }) => name === 'mode'));
		expect(new Set(savedParameters(description).map(({ mode }) => mode))).toEqual(new Set(offered));
	});
});
