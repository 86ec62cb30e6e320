import { randomUUID } from 'node:crypto';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

export const ORDER = {
	for: 'billing.refund',
	route: 'shop.get_order',
	data: { order_id: 'data.order_id' },
};
export const OWN_ORDERS = {
	name: 'own-orders',
	route: 'billing.refund',
	when: 'facts.order.customer != context.customer',
	effect: 'block',
	message: 'That order belongs to another customer.',
};
export const SMALL = {
	name: 'small',
	route: 'billing.refund',
	when: 'data.amount <= 50',
	effect: 'allow',
};

const configOf = (api, policy) => ({
	policy,
	services: {
		custom_api: {
			apis: { shop: { base_url: api.url } },
			routes: {
				'billing.refund': {
					api: 'shop',
					method: 'POST',
					path: '/refunds',
					schema: { required: ['order_id'] },
				},
				'shop.get_order': {
					api: 'shop',
					method: 'GET',
					path: '/orders/{order_id}',
					lookup_only: true,
				},
				'shop.get_person': { api: 'shop', method: 'GET', path: '/people/{id}' },
			},
		},
	},
});

/** One gateway for the file, before a shop with `records` by path. Each test has its own `customer`. */
export function useShop() {
	const shop = {
		records: {},
		serve: ({ method, path }) =>
			method === 'POST'
				? { body: { paid: true } }
				: shop.records[path]
					? { body: shop.records[path] }
					: { status: 404, body: {} },
		paid: () => shop.api.requests.filter(({ method }) => method === 'POST').map(({ body }) => body),
		/** A refund on a new order of the test's customer. */
		refund(amount = 20, more = {}) {
			const order_id = randomUUID();
			shop.records[`/orders/${order_id}`] = {
				customer: shop.customer,
				total: 200,
				note: 'private-note',
			};
			const route = { action: 'refund', target_service: 'billing', operation: 'refund' };
			return {
				...route,
				data: { order_id, amount },
				context: { customer: shop.customer },
				...more,
			};
		},
		orderOf: ({ data }) => shop.records[`/orders/${data.order_id}`],
		run: async (action) => (await shop.agent.execute(action)).body,
		ask: async (action, more) =>
			(await shop.agent.post('/v1/approvals', { ...action, ...more })).body,
		outcomeOf: (id) =>
			until(async () => (await shop.agent.get(`/v1/approvals/${id}`)).body.outcome),
		async mcp(name, args, context) {
			const call = {
				jsonrpc: '2.0',
				id: 1,
				method: 'tools/call',
				params: { name, arguments: args },
			};
			const { body } = await shop.agent.post(
				'/mcp',
				call,
				context && { 'x-hermes-context': Buffer.from(JSON.stringify(context)).toString('latin1') },
			);
			return body.result.content ? JSON.parse(body.result.content[0].text) : body;
		},
		async usePolicy(policy) {
			const { gateway, api } = shop;
			gateway.writeConfig(configOf(api, policy));
			gateway.log = '';
			gateway.child.kill('SIGHUP');
			return until(() => gateway.log.includes('The config was') && gateway.log);
		},
	};
	beforeAll(async () => {
		shop.api = await startServer();
		shop.gateway = await startGateway(configOf(shop.api, {}));
		Object.assign(shop, { agent: shop.gateway.agent, approver: shop.gateway.approver });
	});
	beforeEach(() => {
		shop.customer = `zoë-${randomUUID()}`;
		shop.api.requests.length = 0;
		shop.api.respond = shop.serve;
	});
	afterAll(() => Promise.all([shop.gateway.close(), shop.api.close()]));
	return shop;
}

export const tally = (results) =>
	results.reduce(
		(counts, { status, error }) => ({
			...counts,
			[error?.code ?? status]: (counts[error?.code ?? status] ?? 0) + 1,
		}),
		{},
	);
