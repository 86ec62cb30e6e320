import { refund } from '../support/actions';
import { rule, rules } from '../support/panel';
import { until } from '../support/until';
import { agentNodes, hermesTool, startModel } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { deploy, hermesCredentials, n8n } from './support/n8n';
import { hermes } from './support/workflow';

let desk, model, credentials;
beforeEach(async () => {
	desk = await startReviewDesk();
	credentials = await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key });
});
afterEach(() => Promise.all([desk.close(), model.close()]));

test.each([2.2, 3])(
	'three parallel calls of Agent %s give three approvals, and each runs once',
	async (version) => {
		const calls = ['A', 'B', 'C'].map((order) => ({
			tool: 'Hermes',
			args: { action: JSON.stringify(refund(order)) },
		}));
		model = await startModel([calls, 'Asked.']);
		const tool = hermesTool(credentials, { onApprovalRequired: 'request' });
		await (await deploy(await agentNodes(version, model, [tool]))).run();

		const held = {
			status: 'approval_required',
			result: { review_url: expect.stringContaining('/inbox/') },
		};
		expect(model.toolReplies().map((reply) => JSON.parse(reply)[0])).toMatchObject([
			held,
			held,
			held,
		]);
		const approvals = await desk.pending(3);
		expect(desk.orders()).toEqual([]);
		for (const approval of approvals) await desk.decide(approval, 'approve');
		await until(
			async () =>
				(await desk.gateway.agent.get('/v1/executions?status=completed')).body.data.length === 3,
		);
		expect(desk.orders().sort()).toEqual(['A', 'B', 'C']);
	},
);

// n8n 1 has no Human Review.
(process.env.N8N_VERSION.startsWith('1.') ? describe.skip : describe)(
	'as a Human Review channel',
	() => {
		test('each call of another tool is reviewed, with no edits, and runs only if approved', async () => {
			const call = { tool: 'Refund', args: { toolParameters: { order: 'A' }, hitlParameters: {} } };
			model = await startModel([call, call, 'Done.']);
			const review = hermes(
				credentials,
				{},
				{ type: 'n8n-nodes-hermes.hermesHitlTool', parameters: {} },
			);
			const gated = {
				name: 'Refund',
				type: 'n8n-nodes-base.httpRequestTool',
				typeVersion: 4.2,
				parameters: { url: `=${desk.billing.url}/{{ $fromAI('order') }}` },
				into: ['Hermes', 'ai_tool'],
			};
			const { id } = await (await deploy(await agentNodes(3, model, [review, gated]))).run();

			const [first] = await desk.pending(1);
			expect(first.action).toMatchObject({ action: 'Refund', data: { order: 'A' } });
			expect((await desk.decide(first, 'approve', { data: { order: 'B' } })).status).toBe(422);
			await desk.decide(first, 'approve');
			await desk.decide((await desk.pending(1))[0], 'reject');

			expect((await ended(n8n, id)).output('Agent')).toMatchObject([{ output: 'Done.' }]);
			expect(desk.billing.requests).toMatchObject([{ path: '/A' }]);
		});

		test('a call that n8n would read otherwise than the rules do runs nothing', async () => {
			const calls = [
				{ toolParameters: { amount: 5, query: { amount: 999 } } },
				{
					toolParameters: { amount: 999 },
					hitlParameters: { query: { toolParameters: { amount: 5 } } },
				},
				{ toolParameters: { amount: 999 }, hitlParameters: { tool: 'Lookup' } },
				{ toolParameters: { amount: 5, customer: 'other' } },
				{ toolParameters: { amount: 6, query: { page: 2 } } },
			];
			model = await startModel([...calls.map((args) => ({ tool: 'Refund', args })), 'Done.']);
			const parameters = rules(
				rule('n8n_tool.refund', 'allow', [['amount', 'isAtMost', '50']]),
				rule('n8n_tool.lookup', 'allow'),
			);
			const review = hermes(
				credentials,
				{},
				{ type: 'n8n-nodes-hermes.hermesHitlTool', parameters },
			);
			const gated = {
				name: 'Refund',
				type: 'n8n-nodes-base.httpRequestTool',
				typeVersion: 4.2,
				parameters: {
					url: `=${desk.billing.url}/{{ $json.customer }}/{{ $fromAI('amount', '', 'number') }}`,
				},
				into: ['Hermes', 'ai_tool'],
			};
			await (await deploy(await agentNodes(3, model, [review, gated]))).run([{ customer: 'ana' }]);

			expect(desk.billing.requests.map(({ path }) => path)).toEqual(['/ana/6']);
			expect(model.toolReplies().slice(0, 4)).toEqual(
				Array(4).fill(expect.stringContaining('Nothing was done')),
			);
		});
	},
);
