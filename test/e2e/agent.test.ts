import { startHermesApi } from '../support/hermesApi';
import { createTask, sendEmail } from '../support/actions';
import { agentNodes, hermesTool, startModel } from './support/agent';
import { deploy, hermesCredentials } from './support/n8n';

describe.each([2.2, 3])('as a tool of AI Agent %s', (version) => {
	let api, model;
	beforeEach(async () => {
		api = await startHermesApi(() => ({ body: { id: 'task-1' } }));
	});
	afterEach(() => Promise.all([api.close(), model.close()]));

	async function agentThatCalls(...actions) {
		const calls = actions.map((action) => ({
			tool: 'Hermes',
			args: { action: JSON.stringify(action) },
		}));
		model = await startModel([...calls, 'Done.']);
		const advancedOptions = { blockedActions: 'send_email' };
		const tool = hermesTool(await hermesCredentials(api.url), { advancedOptions });
		return deploy(await agentNodes(version, model, [tool]));
	}
	const keysSent = () => api.requests.map(({ headers }) => headers['idempotency-key']);

	test('the model is told why a blocked call was refused, and carries on', async () => {
		const agent = await agentThatCalls(sendEmail(), createTask());

		const execution = await agent.run();

		expect(execution.output('Agent')).toMatchObject([{ output: 'Done.' }]);
		const [[refusal], [success]] = model.toolReplies().map((reply) => JSON.parse(reply));
		expect(refusal).toMatchObject({
			success: false,
			error: { code: 'BLOCKED_ACTION', message: expect.stringContaining('send_email') },
		});
		expect(success).toMatchObject({ success: true, result: { id: 'task-1' } });
		expect(api.requests).toMatchObject([{ body: createTask() }]);
	});

	test('a repeated call keeps its generated key, and another call gets its own', async () => {
		const agent = await agentThatCalls(
			createTask('Pay', { idempotency_key: 'agent-1' }),
			createTask('Ship', { idempotency_key: 'agent-1' }),
			createTask('Pay', { idempotency_key: 'agent-2' }),
		);

		await agent.run();

		const [first, other, repeated] = model
			.toolReplies()
			.map((reply) => JSON.parse(reply)[0].idempotency_key);
		expect(first).not.toBe('agent-1');
		expect(repeated).toBe(first);
		expect([...new Set(keysSent())]).toEqual([first, other]);
	});

	test('the same call in a later execution gets a new key', async () => {
		const agent = await agentThatCalls(createTask());

		await agent.run();
		await agent.run();

		expect(new Set(keysSent()).size).toBe(2);
	});
});
