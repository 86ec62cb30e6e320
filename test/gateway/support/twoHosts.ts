import { randomUUID } from 'node:crypto';
import { startGateway } from '../../support/gateway';
import { reload } from '../../support/reload';
import { startServer } from '../../support/server';

export const refund = (more = {}) => ({
	action: 'refund',
	target_service: 'billing',
	operation: 'refund',
	idempotency_key: randomUUID(),
	data: { order: randomUUID(), amount: 10 },
	...more,
});

/**
 * One gateway for the file, whose route billing.refund goes to the server `sandbox`. `change` reloads
 * it with other keys for the `api` and the `route`, or with `rules` and `limits`. Each test starts unchanged.
 */
export function useTwoHosts(usual = {}) {
	function configWith({ api, route, rules = [], limits = [] } = {}) {
		const billing = { base_url: world.sandbox.url, ...usual.api, ...api };
		const path = '/orders/{order}/refunds';
		const mapping = { api: 'billing', method: 'POST', path, ...usual.route, ...route };
		const custom_api = { apis: { billing }, routes: { 'billing.refund': mapping } };
		return { policy: { rules, limits }, services: { custom_api } };
	}
	const world = {
		change: (changes) => reload(world.gateway, configWith(changes)),
		calls: () => [world.sandbox.requests.length, world.live.requests.length],
		ask: async (action, agent = world.agent) =>
			(await agent.post('/v1/approvals', action)).body.result.approval_id,
	};
	beforeAll(async () => {
		[world.sandbox, world.live] = [await startServer(), await startServer()];
		const gateway = await startGateway(configWith());
		Object.assign(world, { gateway, agent: gateway.agent, approver: gateway.approver });
	});
	beforeEach(async () => {
		await world.change();
		world.sandbox.respond = () => ({ body: { ok: true } });
		for (const { requests } of [world.sandbox, world.live]) requests.length = 0;
	});
	afterAll(() => Promise.all([world.gateway?.close(), world.sandbox.close(), world.live.close()]));
	return world;
}
