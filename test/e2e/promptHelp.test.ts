import { createTask, sendEmail } from '../support/actions';
import { startGateway } from '../support/gateway';
import { agentNodes, startModel } from './support/agent';
import { hermesCredentials, run } from './support/n8n';
import { hermes } from './support/workflow';

let gateway, model;
beforeAll(async () => void (gateway = await startGateway()));
afterEach(() => model.close());
afterAll(() => gateway.close());

async function runChainThatAnswers(action) {
	model = await startModel([JSON.stringify({ output: action })]);
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	const [, modelNode] = await agentNodes(3, model, []);
	const advancedOptions = { includeAgentPrompt: true };
	const inputSchema = '={{ JSON.stringify($json.result.action_schema) }}';
	return run([
		hermes(credentials, { operation: 'getCapabilities', advancedOptions }, { name: 'Help' }),
		{
			name: 'Agent',
			type: '@n8n/n8n-nodes-langchain.chainLlm',
			typeVersion: 1.7,
			parameters: {
				promptType: 'define',
				text: '={{ $json.result.agent_prompt }}',
				hasOutputParser: true,
			},
		},
		modelNode,
		{
			name: 'Parser',
			type: '@n8n/n8n-nodes-langchain.outputParserStructured',
			typeVersion: 1.3,
			parameters: { schemaType: 'manual', inputSchema },
			into: ['Agent', 'ai_outputParser'],
		},
		hermes(credentials),
	]);
}

test('the Structured Output Parser takes action_schema as it is, and drops nothing', async () => {
	const action = createTask('', { data: { title: 'Plan', tags: ['a'] }, safety_level: 'low' });
	const execution = await runChainThatAnswers(action);

	expect(model.requests[0].text).toContain('complete_task');
	expect(execution.output('Agent')).toEqual([{ output: action }]);
	expect(execution.output('Hermes')).toMatchObject([{ status: 'completed' }]);
});

test.each([sendEmail(), createTask('', { data: 'Plan' })])(
	'the parser refuses %j',
	async (action) => {
		expect((await runChainThatAnswers(action)).error.message).toMatch(/required format/);
	},
);
