// What needs no real agent. The guard's other tests are in test/e2e/.
import { WebhookContext } from 'n8n-core';
import { Workflow } from 'n8n-workflow';
import { Webhook } from 'standardwebhooks';
import { built } from '../../scripts/lib/engine/built';
import { nodeTypesWith, simpleNode } from '../../scripts/lib/engine/nodeTypes';
import { outputOf, runInEngine } from '../support/node';

const GUARD = 'n8n-nodes-hermes.hermesGuard';
const link = (node, type) => ({ [type]: [[{ node, type, index: 0 }]] });
const agentNode = (execute) => simpleNode(execute, ['main', { type: 'ai_tool' }]);

/** As the agents before version 3 do. */
const callsItsTool = agentNode(async function () {
	const [tool] = (await this.getInputConnectionData('ai_tool', 0)).flat();
	return [JSON.parse(await tool.func({})).map((json) => ({ json }))];
});

/** As Agent 3 does. */
const asksTheEngine = agentNode(async function (response) {
	if (response?.actionResponses.length) return response.actionResponses[0].data.data.ai_tool;
	await this.getInputConnectionData('ai_tool', 0);
	const call = { nodeName: 'Guard', type: 'ai_tool', id: '1', input: { tool: 'Refund' } };
	return { actions: [{ actionType: 'ExecutionNodeAction', ...call, metadata: {} }], metadata: {} };
});

describe.each([
	['an agent that calls its tools', callsItsTool, 'refund'],
	['Agent 3, with an MCP client before version 1.3', asksTheEngine, 'n8n.mcpClientTool'],
])('under %s', (_, agent, toolType) => {
	async function callWhichAnswers(answer) {
		const invoke = jest.fn(async () => answer);
		const tool = {
			description: { ...simpleNode(undefined, []).description, outputs: ['ai_tool'] },
			supplyData: async () => ({ response: { name: 'Refund', schema: {}, invoke } }),
		};
		const rules = { rule: [{ route: { __rl: true, mode: 'name', value: '*' }, effect: 'allow' }] };
		const run = await runInEngine({
			items: [{}],
			nodeTypes: { agent, [toolType]: tool, [GUARD]: new built.HermesGuard() },
			nodes: [
				{ name: 'Agent', type: 'agent' },
				{ name: 'Guard', type: GUARD, typeVersion: 1, parameters: { rules } },
				{ name: 'Refund', type: toolType, typeVersion: 1 },
			],
			connections: {
				Input: link('Agent', 'main'),
				Guard: link('Agent', 'ai_tool'),
				Refund: link('Guard', 'ai_tool'),
			},
		});
		expect(run.data.resultData.error).toBeUndefined();
		expect(invoke).toHaveBeenCalledTimes(1);
		return outputOf(run, 'Agent')[0];
	}

	test('an allowed call runs', async () => {
		expect(await callWhichAnswers('{"id":7}')).toMatchObject({ success: true, result: { id: 7 } });
	});

	test('a call whose answer the guard fails on is not reported as not done', async () => {
		const tooDeep = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;
		expect((await callWhichAnswers(tooDeep)).status).toBe('unknown');
	});
});

describe('a workflow that performs actions, with a guard under its agent', () => {
	async function deliverTo(mode) {
		const trigger = new built.HermesTrigger();
		const secret = `whsec_${Buffer.alloc(32).toString('base64')}`;
		const workflow = new Workflow({
			active: true,
			nodeTypes: nodeTypesWith({ trigger, agent: asksTheEngine, [GUARD]: new built.HermesGuard() }),
			nodes: [
				{ name: 'Trigger', type: 'trigger', typeVersion: 2, parameters: { mode: 'actions' } },
				{ name: 'Agent', type: 'agent', typeVersion: 1, parameters: {} },
				{ name: 'Guard', type: GUARD, typeVersion: 1, parameters: { mode } },
			],
			connections: { Trigger: link('Agent', 'main'), Guard: link('Agent', 'ai_tool') },
			staticData: { 'node:Trigger': { subscription: { id: mode, secret } } },
		});
		const now = new Date();
		const headers = {
			'webhook-id': 'exe_1',
			'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
			'webhook-signature': new Webhook(secret).sign('exe_1', now, '{}'),
		};
		let refusal;
		const http = {
			httpRequest: { headers, rawBody: Buffer.from('{}') },
			httpResponse: { status: (status) => ({ json: (body) => (refusal = { status, ...body }) }) },
		};
		const n8n = new WebhookContext(workflow, workflow.nodes.Trigger, http, 'webhook', {}, [], null);
		const { workflowData } = await trigger.webhook.call(n8n);
		return { refusal, isStarted: !!workflowData };
	}

	test('is not started if the guard could wait for a person', async () => {
		expect(await deliverTo('enforce')).toEqual({
			isStarted: false,
			refusal: { status: 422, message: expect.stringContaining('"Guard" can put it to sleep') },
		});
	});

	test('is started if the guard only watches', async () => {
		expect(await deliverTo('watch')).toEqual({ isStarted: true });
	});
});
