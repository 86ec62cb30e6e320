import example from '../../examples/agent-task.json';
import { startAgent } from '../support/fakeAgent';
import { startTelegram } from '../support/fakeTelegram';
import { startGateway } from '../support/gateway';
import { until } from '../support/until';
import { ended } from './support/approvals';
import { hermesCredentials, n8n, run } from './support/n8n';
import { hermes } from './support/workflow';

let agent, telegram, gateway, credentials;
async function startWorld(generation) {
	[agent, telegram] = await Promise.all([startAgent({ generation }), startTelegram()]);
	gateway = await startGateway({ agent: agent.config, telegram: telegram.config });
	await agent.connect(gateway.url, gateway.agent.key);
	credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
}
afterEach(() => Promise.all([gateway.close(), agent.close(), telegram.close()]));

const taskNode = (operation, more, name = 'Hermes') =>
	hermes(credentials, { resource: 'agentTask', operation, ...more }, { name });
const messageWith = (words) => until(() => telegram.sent.find(({ text }) => text.includes(words)));

test.each(['0.18', 'newer'])(
	'the example on agent %s: question, reply, wrong result, right result',
	async (generation) => {
		await startWorld(generation);
		agent.script = async ({ text, token, call, untilStopped }) => {
			const seats = text.includes('must be a whole number') ? 6 : 'six';
			if (text.includes('2027-03-02'))
				await call('submit_result', { token, result: { day: '2027-03-02', seats } });
			else
				await Promise.all(
					Array.from({ length: 9 }, () =>
						call('ask_user', { token, question: 'Which day suits?' }),
					),
				);
			await untilStopped();
		};
		const nodes = example.nodes.map((node) =>
			node.name === 'Ask the agent' ? { ...node, credentials } : node,
		);
		const id = await n8n.runManually(await n8n.createWorkflow({ ...example, nodes }), 'Start');

		const question = await messageWith('Which day suits?');
		await telegram.say({ text: '2027-12-31', replyTo: question, from: 999 });
		await telegram.say({ text: '2027-03-02', replyTo: question });

		expect((await ended(n8n, id)).output('Use the answer')).toEqual([
			{ booking: 'Table for 6 on 2027-03-02' },
		]);
		await until(() => agent.runs.every(({ stopped }) => stopped));
		expect(new Set(agent.runs.map(({ body }) => body.session_id)).size).toBe(3);
		expect(agent.runs.map(({ text }) => text).join()).not.toContain('2027-12-31');
		expect(telegram.sent.filter(({ text }) => text.includes('Which day suits?'))).toHaveLength(1);
	},
);

test('two tasks at once do not mix, and outlive a killed gateway', async () => {
	await startWorld('newer');
	agent.script = async ({ text, token, call, untilStopped }) => {
		const [, city] = /Trip to (\w+)/.exec(text);
		const [, hotel] = /Hotel-(\w+)/.exec(text) ?? [];
		await (hotel
			? call('submit_result', { token, result: { summary: `${city} ${hotel}` } })
			: call('ask_user', { token, question: `Where in ${city}?` }));
		await untilStopped();
	};
	const { id } = await run(
		[taskNode('run', { prompt: '=Trip to {{ $json.city }}' })],
		[{ city: 'Oslo' }, { city: 'Lima' }],
	);
	const [oslo, lima] = await Promise.all(['Oslo?', 'Lima?'].map(messageWith));
	await telegram.say({ text: 'Hotel-Sol', replyTo: lima });
	await until(
		async () => (await gateway.agent.get('/v1/agent-tasks?status=completed')).body.data.length,
	);
	await gateway.stop('SIGKILL');
	await gateway.start();
	await telegram.say({ text: 'Hotel-Nord', replyTo: oslo });

	const answers = (await ended(n8n, id))
		.output('Hermes')
		.map(({ result }) => result.answer.summary);
	expect(answers).toEqual(['Oslo Nord', 'Lima Sol']);
});

test('Start, Get Many, Reply, Cancel and Get', async () => {
	await startWorld('0.18');
	agent.script = async ({ text, token, call, untilStopped }) => {
		if (!text.includes('Tuesday')) await call('ask_user', { token, question: 'When?' });
		await untilStopped();
	};
	await run([taskNode('start', { prompt: 'Plan' })]);
	await messageWith('When?');

	const agentTaskId = '={{ $json.result.id }}';
	const execution = await run([
		taskNode('getAll', { status: 'waiting_for_reply' }, 'List'),
		taskNode(
			'reply',
			{ agentTaskId, replyText: 'Tuesday', questionId: '={{ $json.result.question_id }}' },
			'Reply',
		),
		taskNode('cancel', { agentTaskId }, 'Cancel'),
		taskNode('get', { agentTaskId }),
	]);

	const [{ result }] = execution.output('Hermes');
	expect(result).toMatchObject({
		status: 'cancelled',
		outcome: { error: { code: 'TASK_CANCELLED' } },
	});
	expect(JSON.stringify(result.history)).toContain('Tuesday');
});
