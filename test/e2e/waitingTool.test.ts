import { createTask } from '../support/actions';
import { picked, rule, rules } from '../support/panel';
import { agentNodes, startModel } from './support/agent';
import { ended, startReviewDesk } from './support/approvals';
import { startN8n } from './support/instance';
import { deploy, hermesCredentials, n8n } from './support/n8n';
import { hermes } from './support/workflow';

const properties = {
	order: { type: 'string', description: "The order's number" },
	amount: { type: 'number', description: 'In euros' },
	fee: { type: 'number' },
	notify: { type: 'boolean' },
	tags: { type: 'array', items: { type: 'string' } },
};
const schema = {
	description: 'Refund an order',
	type: 'object',
	required: ['order', 'amount'],
	properties,
};
const routes = { 'billing.refund': { api: 'billing', method: 'POST', path: '/refunds', schema } };
const policy = {
	rules: [{ name: 'small', route: 'n8n_tool.refund', when: 'data.amount <= 50', effect: 'allow' }],
	limits: [{ name: 'two', route: 'n8n_tool.refund', per: '1d', count: 2, message: 'Two a day.' }],
};

let desk, model, credentials;
beforeEach(async () => {
	desk = await startReviewDesk({ policy }, routes);
	credentials = await hermesCredentials(desk.gateway.url, { apiKey: desk.gateway.agent.key });
});
afterEach(() => Promise.all([desk.close(), model.close()]));

const TYPE = 'n8n-nodes-hermes.hermesTool';
const tool = (parameters = {}, own = credentials) => hermes(own, {}, { type: TYPE, parameters });
const call = (route, data) => ({ tool: 'Hermes', args: { route, data: JSON.stringify(data) } });
const refundOf = (order, amount = 180) => call('billing.refund', { order, amount });
const replies = () => model.toolReplies().map((reply) => JSON.parse(reply)[0]);
const start = async (version, turns, tools, client = n8n) => {
	model = await startModel([...turns, 'Done.']);
	return (await deploy(await agentNodes(version, model, tools, client), client)).run();
};

/** The parameters that the editor saves once the route is picked. */
async function withRoute(route, fixed) {
	const parameters = { ...picked(route), fixedFields: Object.keys(fixed) };
	const { fields } = await n8n.request('POST', '/dynamic-node-parameters/resource-mapper-fields', {
		nodeTypeAndVersion: { name: TYPE, version: 2 },
		path: 'parameters.fields',
		methodName: 'getRouteFields',
		currentNodeParameters: { resource: 'action', operation: 'executeAction', ...parameters },
		credentials,
	});
	return { ...parameters, ...picked(route, fixed, fields) };
}

describe.each([2.2, 3])('under Agent %s', (version) => {
	test('a tool with its defaults tells the allowed routes, and every read is fresh', async () => {
		const list = call('tasks.list', {});
		const turns = [
			{ tool: 'Hermes', args: {} },
			list,
			call('tasks.create', createTask().data),
			list,
			call('task.make', {}),
		];
		await start(version, turns, [tool(rules(rule('reports.*', 'block')))]);

		const [offered, before, , after, wrong] = replies();
		expect(offered.result.routes).toContainEqual(
			expect.objectContaining({
				route: 'billing.refund',
				data: expect.objectContaining({ required: ['order', 'amount'] }),
			}),
		);
		expect(offered.result.routes.map(({ route }) => route).join()).not.toMatch(/reports|gmail/);
		expect([before, after].map(({ result }) => result.tasks.length)).toEqual([0, 1]);
		expect(wrong).toMatchObject({ success: false, result: offered.result });
	});

	test("a picked route gives the model its typed fields, less the builder's", async () => {
		const turns = [
			{
				tool: 'Hermes',
				args: { amount: 12.5, tags: '["late"]', notify: 'false', order: 'theirs' },
			},
		];
		await start(version, turns, [
			tool({
				...(await withRoute('billing.refund', { order: 'A-1' })),
				onApprovalRequired: 'request',
			}),
		]);

		const { parameters } = model.requests[0].body.tools[0].function;
		expect(Object.keys(parameters.properties)).toEqual(['amount', 'fee', 'notify', 'tags']);
		expect(parameters).toMatchObject({
			required: ['amount'],
			properties: {
				amount: { type: 'number', description: expect.stringMatching(/In euros.*Refund an order/) },
			},
		});
		expect((await desk.pending(1))[0].action.data).toEqual({
			order: 'A-1',
			amount: 12.5,
			tags: ['late'],
			notify: false,
		});
	});
});

test('under an older agent it asks, carries on, and says so', async () => {
	expect((await start(2.2, [refundOf('A')], [tool()])).status).toBe('success');
	expect(replies()).toMatchObject([
		{ status: 'approval_required', result: { note: expect.stringContaining('cannot wait') } },
	]);
	await desk.pending(1);
});

test('two calls at once each wait, and the model gets the edit, the comment and the rejection', async () => {
	const { id, status } = await start(3, [[refundOf('A'), refundOf('B')]], [tool()]);
	expect(status).toBe('waiting');
	for (let decided = 0; decided < 2; decided++) {
		const [request] = await desk.pending(1);
		if (request.action.data.order === 'A')
			await desk.decide(request, 'approve', {
				data: { order: 'A', amount: 120 },
				comment: 'Less shipping',
			});
		else await desk.decide(request, 'reject', { comment: 'Not ours' });
	}

	expect((await ended(n8n, id)).output('Agent')).toMatchObject([{ output: 'Done.' }]);
	expect(replies()).toMatchObject([
		{
			status: 'completed',
			result: { approval: { edited: true, comment: 'Less shipping', data: { amount: 120 } } },
		},
		{ status: 'rejected', error: { message: expect.stringContaining('Not ours') } },
	]);
	expect(desk.billing.requests).toMatchObject([{ body: { order: 'A', amount: 120 } }]);
});

test('the waiting execution leads to its request, and the model hears when that expires', async () => {
	const { id } = await start(3, [refundOf('A')], [tool()]);
	const [request] = await desk.pending(1);
	const [{ url }] = desk.stored('waits');
	expect((await fetch(url, { redirect: 'manual' })).headers.get('location')).toBe(
		request.review_url,
	);

	desk.gateway.clock.advance(8 * 24 * 3600_000);
	await ended(n8n, id);
	expect(replies()).toMatchObject([{ status: 'expired' }]);
	expect(desk.orders()).toEqual([]);
});

test('a waiting tool outlasts a restart of n8n', async () => {
	const own = await startN8n();
	try {
		const key = await hermesCredentials(
			desk.gateway.url,
			{ apiKey: desk.gateway.agent.key },
			own.client,
		);
		const { id } = await start(3, [refundOf('A')], [tool({}, key)], own.client);
		await own.restart('SIGKILL');
		await desk.decide((await desk.pending(1))[0], 'approve');
		await ended(own.client, id);
		expect(replies()).toMatchObject([{ status: 'completed' }]);
		expect(desk.orders()).toEqual(['A']);
	} finally {
		await own.close();
	}
}, 300_000);

// n8n 1 has no Human Review.
(process.env.N8N_VERSION.startsWith('1.') ? test.skip : test)(
	"a Human Review channel follows the gateway's policy",
	async () => {
		const review = hermes(
			credentials,
			{},
			{ type: 'n8n-nodes-hermes.hermesHitlTool', parameters: {} },
		);
		const gated = {
			name: 'Refund',
			type: 'n8n-nodes-base.httpRequestTool',
			typeVersion: 4.2,
			parameters: { url: `=${desk.billing.url}/{{ $fromAI('amount', '', 'number') }}` },
			into: ['Hermes', 'ai_tool'],
		};
		const turns = [20, 180, 30, 40].map((amount) => ({
			tool: 'Refund',
			args: { toolParameters: { amount }, hitlParameters: {} },
		}));
		const { id } = await start(3, turns, [review, gated]);
		await desk.decide((await desk.pending(1))[0], 'reject', { comment: 'Not ours' });

		await ended(n8n, id);
		expect(desk.billing.requests.map(({ path }) => path)).toEqual(['/20', '/30']);
		expect(model.toolReplies()).toMatchObject([
			expect.anything(),
			expect.stringContaining('Not ours'),
			expect.anything(),
			expect.stringContaining('Two a day.'),
		]);
	},
);
