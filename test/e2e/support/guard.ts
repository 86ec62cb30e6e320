import { startServer } from '../../support/server';
import { agentNodes, startModel } from './agent';
import { ended, startReviewDesk } from './approvals';
import { deploy, hermesCredentials } from './n8n';
import { builtIn } from './workflow';

export const isN8n1 = process.env.N8N_VERSION.startsWith('1.');
export const ai = (type, typeVersion, name, parameters) => ({
	name,
	type: `@n8n/n8n-nodes-langchain.${type}`,
	typeVersion,
	parameters,
});
export const fromAi = (name, type = 'string') =>
	`={{ $fromAI('${name}', 'The ${name}', '${type}') }}`;
export const refundOf = (order, amount = 180, more = {}) => ({
	tool: 'Refund',
	args: { order, amount, ...more },
});

const ORDERS = { A: { customer: 'ada', total: 200 }, B: { customer: 'bo', total: 90 } };

function mcp({ id, method, params }, effects) {
	const inputSchema = {
		type: 'object',
		properties: { text: { type: 'string' } },
		required: ['text'],
	};
	const isError = params?.arguments?.text === 'bad';
	if (method === 'tools/call' && !isError) effects.push(params.arguments);
	const result = {
		initialize: {
			protocolVersion: params?.protocolVersion,
			capabilities: { tools: {} },
			serverInfo: { name: 'shop', version: '1' },
		},
		'tools/list': { tools: [{ name: 'note', description: 'Add a note', inputSchema }] },
		'tools/call': { isError, content: [{ type: 'text', text: isError ? 'Not allowed' : 'Noted' }] },
	}[method];
	return result ? { body: { jsonrpc: '2.0', id, result } } : { status: 202, body: '' };
}

/** A shop that counts its effects, a gateway, and an agent whose tools hang on a guard. */
export async function startGuarded(client, config) {
	const effects = [];
	const shop = await startServer(({ method, path, body }) => {
		if (path === '/mcp') return method === 'POST' ? mcp(body, effects) : { status: 405, body: '' };
		if (method === 'GET') {
			const order = ORDERS[path.split('/')[2]];
			const refunds = effects.filter((one) => path.endsWith(`/${one.order}`)).length;
			return order ? { body: { ...order, refunds } } : { status: 404, body: {} };
		}
		effects.push(body);
		return world.answers[body.order] ?? { body: { refunded: body.amount } };
	});
	const desk = await startReviewDesk(config);
	const credentials = await hermesCredentials(
		desk.gateway.url,
		{ apiKey: desk.gateway.agent.key },
		client,
	);
	const turns = [];
	const model = await startModel(turns);
	const http = (name, parameters, more) =>
		builtIn(
			'httpRequestTool',
			4.2,
			{ toolDescription: name, options: {}, ...parameters },
			{ name, ...more },
		);
	const world = {
		shop,
		desk,
		model,
		effects,
		credentials,
		http,
		answers: {},
		refund: (parameters = {}, more = {}, fields = {}) => {
			const all = { order: fromAi('order'), amount: fromAi('amount', 'number'), ...fields };
			const bodyParameters = {
				parameters: Object.entries(all).map(([name, value]) => ({ name, value })),
			};
			return http(
				'Refund',
				{
					method: 'POST',
					url: `${shop.url}/refunds`,
					sendBody: true,
					bodyParameters,
					...parameters,
				},
				more,
			);
		},
		getOrder: () =>
			http('Get Order', { url: `=${shop.url}/orders/{{ $fromAI('id', 'The order', 'string') }}` }),
		guard: (parameters = {}, more = {}) => ({
			name: 'Guard',
			type: 'n8n-nodes-hermes.hermesGuard',
			typeVersion: 1,
			webhookId: crypto.randomUUID(),
			credentials,
			parameters,
			...more,
		}),
		/** Its `play(turns, items)` gives the ended or waiting execution. */
		async deploy(guard, tools, version = 3) {
			const attached = tools.map((tool) => ({ into: ['Guard', 'ai_tool'], ...tool }));
			const workflow = await deploy(
				await agentNodes(version, model, [guard, ...attached], client),
				client,
			);
			return { play: (given, items) => (world.script(given), workflow.run(items)) };
		},
		script: (given) => turns.splice(0, turns.length, ...given, 'Done.'),
		told: () => model.toolReplies().map((reply) => JSON.parse(reply)[0]),
		verdicts: () => world.told().map(({ status, error }) => [status, error?.code].join(' ').trim()),
		async decide(decision, more) {
			const [request] = await desk.pending(1);
			expect((await desk.decide(request, decision, more)).status).toBe(200);
			return request;
		},
		ended: ({ id }) => ended(client, id),
		statuses: () =>
			desk
				.stored('executions')
				.sort((one, other) => one.created_at - other.created_at)
				.map(({ status }) => status),
		close: () => Promise.all([shop.close(), desk.close(), model.close()]),
	};
	return world;
}
