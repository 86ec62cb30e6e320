import { until } from '../support/until';
import { agentNodes, startModel } from './support/agent';
import { startReviewDesk } from './support/approvals';
import { deploy, n8n } from './support/n8n';

let desk, model;
beforeEach(async () => {
	const freeForm = { api: 'billing', method: 'POST', path: '/notes', sensitive: false };
	desk = await startReviewDesk({}, { 'billing.note': freeForm });
});
afterEach(() => Promise.all([desk.close(), model.close()]));

test.each([2.2, 3])(
	'Agent %s lists the tools, runs a plain one, and a sensitive one runs once approved',
	async (version) => {
		const args = { api: 'billing', method: 'POST', path: '/refunds', body: { order: 'A' } };
		const turns = [];
		model = await startModel(turns);
		const token = await n8n.createCredential('Key', 'httpBearerAuth', {
			token: desk.gateway.agent.key,
		});
		const tool = {
			name: 'Gateway',
			type: '@n8n/n8n-nodes-langchain.mcpClientTool',
			typeVersion: 1.2,
			parameters: {
				endpointUrl: `${desk.gateway.url}/mcp`,
				serverTransport: 'httpStreamable',
				authentication: 'bearerAuth',
				options: {},
			},
			credentials: { httpBearerAuth: token },
		};
		const workflow = await deploy(await agentNodes(version, model, [tool]));
		const play = async (...calls) => {
			turns.splice(0, turns.length, ...calls, 'Done.');
			await workflow.run();
			return model.toolReplies().map((reply) => reply.replaceAll('\\', ''));
		};

		await play();
		// n8n 2 puts the node's name in front.
		const names = model.requests[0].body.tools.map((offered) => offered.function.name);
		const use = (name, given) => ({ tool: names.find((full) => full.endsWith(name)), args: given });
		const refund = use('call_custom_api', args);
		expect(await play(use('create_task', { title: 'Call Ada' }), refund, refund)).toEqual([
			expect.stringContaining('"status":"completed"'),
			expect.stringMatching(/"status":"approval_required".*"replayed":false/),
			expect.stringMatching(/"status":"approval_required".*"replayed":true/),
		]);
		expect(desk.stored('tasks')).toHaveLength(1);
		const [approval] = await desk.pending(1);
		expect(approval.action.data).toEqual(args);
		expect(desk.orders()).toEqual([]);

		await desk.decide(approval, 'approve');
		await until(
			async () => (await desk.gateway.agent.get(`/v1/approvals/${approval.id}`)).body.outcome,
		);
		expect(await play(use('check_approval', { approval_id: approval.id }), refund)).toEqual([
			expect.stringContaining('"refunded":"A"'),
			expect.stringMatching(/"refunded":"A".*"replayed":true/),
		]);
		expect(desk.orders()).toEqual(['A']);

		const note = use('billing_note', { data: { text: 'Paid', by: { name: 'Ada' } } });
		await play(note, note);
		expect(desk.billing.requests.slice(1).map(({ body }) => body)).toEqual([note.args.data]);
	},
);
