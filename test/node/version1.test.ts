import { simpleNode } from '../../scripts/lib/engine/nodeTypes';
import { createTask } from '../support/actions';
import { outputOf, runInEngine, useApi } from '../support/node';

const api = useApi();
beforeEach(() => api.answerAll());
afterEach(() => expect(api.requests).toEqual([]));

const refusal = {
	success: false,
	status: 'failed',
	error: {
		code: 'UNSUPPORTED_VERSION',
		message: expect.stringMatching(/"Hermes" is version 1.*Add a new node/),
	},
};
const run = (parameters, node) => api.run(parameters, [createTask()], { typeVersion: 1, ...node });

test.each([
	{ dryRun: true },
	{ operation: 'validateAction', advancedOptions: { localOnly: true } },
	{ operation: 'executeApprovedAction', approvalStatus: 'approved' },
	{ operation: 'getCapabilities' },
	{ operation: 'rawRequest', httpMethod: 'POST', endpoint: '/v1/things' },
	{ resource: 'approval', operation: 'sendAndWait' },
	{ resource: 'agentTask', operation: 'run', prompt: 'Choose a day' },
	{ resource: 'execution' },
])('a version 1 node with %j stops the workflow', async (parameters) => {
	const { error } = (await run(parameters, { onError: 'stopWorkflow' })).data.resultData;
	expect(error.message).toMatch(/^UNSUPPORTED_VERSION: version 1 .*replace it/);
	expect(error.description).toMatch(/Add a new node.*Nothing was sent/);
});

test('under Continue it gives a failure, and the error output takes that', async () => {
	expect(outputOf(await run({}))).toMatchObject([refusal]);
	const olderSetting = { onError: undefined, continueOnFail: true };
	expect(outputOf(await run({}, olderSetting))).toMatchObject([refusal]);
	const split = await run({}, { onError: 'continueErrorOutput' });
	expect([outputOf(split), outputOf(split, 'Hermes', 1)]).toMatchObject([
		[],
		[{ details: refusal }],
	]);
});

test('as a Human Review channel it approves nothing, and the agent is told why', async () => {
	const parameters = { resource: 'approval', operation: 'sendAndWait' };
	expect(
		outputOf(await run(parameters, { type: 'n8n-nodes-hermes.hermesHitlTool' })),
	).toMatchObject([{ ...refusal, approved: false, chatInput: refusal.error.message }]);
});

test('as a tool it tells the model', async () => {
	const agent = simpleNode(
		async function () {
			const [tool] = await this.getInputConnectionData('ai_tool', 0);
			const reply = await tool.invoke({ action: JSON.stringify(createTask()) });
			return [JSON.parse(reply).map((json) => ({ json }))];
		},
		['main', 'ai_tool'],
	);
	const parameters = { inputSource: 'manualJson', manualJson: "={{ $fromAI('action') }}" };
	const toAgent = (type) => ({ [type]: [[{ node: 'Agent', type, index: 0 }]] });
	const ended = await runInEngine({
		nodes: [
			{ name: 'Agent', type: 'agent' },
			{ type: 'n8n-nodes-hermes.hermesTool', typeVersion: 1, parameters },
		],
		items: [{}],
		credential: { baseUrl: api.server.url },
		nodeTypes: { agent },
		connections: { Input: toAgent('main'), Hermes: toAgent('ai_tool') },
	});
	expect(outputOf(ended, 'Agent')).toMatchObject([refusal]);
});
