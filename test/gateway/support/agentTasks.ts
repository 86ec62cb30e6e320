import { startAgent } from '../../support/fakeAgent';
import { rowsOf, startGateway } from '../../support/gateway';
import { until } from '../../support/until';

export const PATH = '/v1/agent-tasks';
export const schema = {
	type: 'object',
	required: ['city'],
	additionalProperties: false,
	properties: { city: { type: 'string' } },
};

export const submit = (run, result) => run.call('submit_result', { token: run.token, result });
export const ask = (run, question) => run.call('ask_user', { token: run.token, question });

/** One gateway and one agent. Each test must leave every run stopped. */
export function useAgent(generation, settings = {}) {
	const world = {
		start: async (more) =>
			(await world.client.post(PATH, { prompt: 'Pick a city', schema, ...more })).body.id,
		read: async (id) => (await world.client.get(`${PATH}/${id}`)).body,
		reaches: (id, status) =>
			until(() => world.read(id).then((task) => task.status === status && task)),
		/** Skips the wait after each run that came to nothing. The agent pings meanwhile, if it can. */
		async outwaits(id, status) {
			let skipped = 0;
			return until(async () => {
				const runs = world.agent.runs.length;
				const task = await world.read(id);
				if (task.status === status || task.finished_at) return task;
				if (task.status !== 'queued' || !task.problem || runs === skipped) return undefined;
				skipped = runs;
				world.gateway.clock.advance(61_000);
				await world.agent.ping();
			});
		},
		reply: (id, text, question_id) =>
			world.client.post(`${PATH}/${id}/reply`, { text, question_id }),
		run: (index) => until(() => world.agent.runs[index]),
	};
	beforeAll(async () => {
		const agent = await startAgent({ generation });
		const gateway = await startGateway({ agent: { ...agent.config, ...settings } });
		const key = await gateway.createKey('hermes-agent', 'agent');
		await agent.connect(gateway.url, key);
		Object.assign(world, { agent, gateway, key, client: gateway.agent });
	});
	beforeEach(() => {
		Object.assign(world.agent, { runs: [], script: (run) => run.untilStopped() });
	});
	afterEach(async () => {
		await until(() => world.agent.runs.every(({ stopped }) => stopped));
		await until(() => rowsOf(world.gateway, 'agent_runs').length === 0);
	});
	afterAll(() => Promise.all([world.gateway?.close(), world.agent.close()]));
	return world;
}
