import { startGateway } from '../../support/gateway';
import { configFor, ruling } from '../../support/policy';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

/** One gateway for the file. `usePolicy` reloads it, and gives what it logged. */
export function usePoliced() {
	const world = {
		run: async (action, client = world.gateway.agent) =>
			ruling((await client.execute(action)).body),
		ask: async (action) =>
			(await world.gateway.agent.post('/v1/approvals', action)).body.result.approval_id,
		async usePolicy(policy) {
			const { gateway, api } = world;
			gateway.writeConfig(
				configFor(api, typeof policy === 'object' ? `policy: ${JSON.stringify(policy)}` : policy),
			);
			gateway.log = '';
			gateway.child.kill('SIGHUP');
			return until(() => gateway.log.includes('The config was') && gateway.log);
		},
	};
	beforeAll(async () => {
		world.api = await startServer();
		world.gateway = await startGateway(configFor(world.api));
	});
	beforeEach(async () => {
		world.api.requests.length = 0;
		world.api.respond = () => ({ body: {} });
		await world.usePolicy();
	});
	afterAll(() => Promise.all([world.gateway.close(), world.api.close()]));
	return world;
}
