import { ENDPOINTS } from '../../../core/api';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

/** Each takes the request and a function that carries it out. */
export const FAULTS = {
	// Quotes the credential, as some providers do.
	unauthorized: ({ headers }) => ({
		status: 401,
		body: { error: { code: 190, message: `Bad token: ${headers.authorization}` } },
	}),
	throttled: () => ({ status: 429, headers: { 'retry-after': '1' }, body: {} }),
	throttledForAnHour: () => ({ status: 429, headers: { 'retry-after': '3600' }, body: {} }),
	dropAfter: (_, carryOut) => (carryOut(), 'drop'),
	failAfter: (_, carryOut) => (carryOut(), { status: 503, body: {} }),
	dropBefore: () => 'drop',
};

/** One gateway for the file, before a new fake for each test. Writes take `faults` in turn. */
export function useProvider(newFake, servicesAt, secret) {
	const actionOf = (route, data) => {
		const [target_service, operation] = route.split('.');
		return { action: route, target_service, operation, data };
	};
	const replies = [];
	const seen = ({ body }) => (replies.push(body), body);
	const world = {
		dryRun: async (route, data) =>
			seen(await world.gateway.agent.post(ENDPOINTS.dryRun, actionOf(route, data))),
		/** Has the action approved, and runs it. */
		async run(route, data) {
			const { agent, approver } = world.gateway;
			const action = { ...actionOf(route, data), idempotency_key: crypto.randomUUID() };
			const { approval_id } = seen(await agent.post('/v1/approvals', action)).result;
			await approver.decide(approval_id, 'approve');
			world.again = async () => seen(await agent.execute({ ...action, approval_id }));
			return world.again();
		},
		writes: () => world.server.requests.filter(({ method }) => method !== 'GET'),
	};
	beforeAll(async () => {
		world.server = await startServer((request) => {
			const carryOut = () => world.fake.respond(request);
			const fault = request.method !== 'GET' && world.faults.shift();
			return fault ? fault(request, carryOut) : carryOut();
		});
		world.gateway = await startGateway({ services: servicesAt(world.server.url) });
	});
	beforeEach(() => {
		Object.assign(world, { fake: newFake(), faults: [] });
		world.server.requests.length = 0;
	});
	afterEach(() => expect(JSON.stringify(replies) + world.gateway.log).not.toContain(secret));
	afterAll(() => Promise.all([world.gateway?.close(), world.server.close()]));
	return world;
}

/** What every route owes. `data()` gives a valid action's data, and `afterLoss` is its status. */
export function testFaults(world, route, data, afterLoss) {
	test.each([
		['unauthorized', 'failed', 1, 0],
		['throttled', 'completed', 2, 1],
		['throttledForAnHour', 'failed', 1, 0],
		['dropAfter', afterLoss, 1, 1],
		['failAfter', afterLoss, 1, 1],
		['dropBefore', 'unknown', 1, 0],
	])(`${route}: %s is %s`, async (fault, status, writes, effects) => {
		world.faults.push(FAULTS[fault]);
		expect((await world.run(route, data())).status).toBe(status);
		if (status !== 'failed') expect((await world.again()).status).toBe(status);
		expect([world.writes().length, world.fake.effects.length]).toEqual([writes, effects]);
	});

	test(`${route}: a dry run sends nothing, and unused fields are named`, async () => {
		// Leaves out the reads that are still settling the unknowns of earlier tests.
		const requests = () =>
			world.server.requests.filter(({ query }) => (query.properties ?? 'email') === 'email');
		const given = { ...data(), colour: 'red' };
		const { result } = await world.dryRun(route, given);
		expect([result.unused_fields, requests()]).toEqual([['colour'], []]);
		expect((await world.run(route, given)).result.unused_fields).toEqual(['colour']);
		const sent = requests().map(({ method, url, body }) => ({
			method,
			url: world.server.url + url,
			body,
		}));
		const shown = JSON.stringify([result.would_send].flat())
			.replace('{contact_id}', '1')
			.replace('{now}', sent.at(-1).body.properties?.hs_timestamp);
		expect(JSON.parse(shown)).toEqual(sent);
	});
}
