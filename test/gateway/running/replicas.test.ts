import { clientFor, replicaOf, rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { verify } from '../support/audit';
import { holdReplies, keyed, read, useGateway, verdict, write } from '../support/fixture';

let replica, there;
afterAll(() => replica.stop('SIGKILL'));
const world = useGateway(({ url }) => ({ apis: { patient: { base_url: url, timeout: '2m' } } }));
const listed = async (status) =>
	(await world.agent.get(`/v1/executions?status=${status}`)).body.data;

beforeAll(async () => {
	replica = replicaOf(world.gateway);
	there = clientFor(replica, world.agent.key);
	await replica.start();
});

test.each([
	['key', async () => keyed(read())],
	['approval', () => world.approved(write())],
])('one %s sent to both replicas at once causes one call', async (_, make) => {
	for (let round = 1; round <= 5; round++) {
		const action = await make();
		const clients = Array.from({ length: 10 }, (_, n) => (n % 2 ? there : world.agent));
		await Promise.all(clients.map((client) => client.execute(action)));
		const [one, other] = await Promise.all([world.agent.execute(action), there.execute(action)]);
		expect(one.body.status).toBe('completed');
		expect(other.body).toEqual(one.body);
		expect(world.api.requests).toHaveLength(round);
	}
});

test("a replica's stop and start leave another's call in flight alone", async () => {
	const { clock } = world.gateway;
	const release = holdReplies(world.api);
	const action = keyed(read({ api: 'patient' }));
	const reply = world.agent.execute(action);
	await until(() => world.api.requests.length);
	await replica.stop();
	expect(replica.child.exitCode).toBe(0);
	await replica.start();
	// Longer than a lease that nobody renews would last.
	const beat = () => rowsOf(world.gateway, 'executions').at(-1).alive_at;
	for (const start = clock.now(); clock.now() - start < 11_000; ) {
		const before = beat();
		await clock.pass(2000);
		await until(() => beat() !== before);
	}
	expect(await listed('running')).toHaveLength(1);
	release();
	expect((await reply).body.status).toBe('completed');
	expect((await there.execute(action)).body).toEqual((await reply).body);
	expect(world.api.requests).toHaveLength(1);
});

test("a killed replica's call becomes unknown, and the other does not repeat it", async () => {
	world.api.respond = () => 'hang';
	const action = await world.approved(write());
	const cut = there.execute(action).catch(() => 'cut');
	await until(() => world.api.requests.length);
	await replica.stop('SIGKILL');
	expect(await cut).toBe('cut');
	await world.gateway.clock.until(async () => (await listed('unknown')).length);
	expect(verdict(await world.agent.execute(action))).toEqual([200, 'unknown', 'OUTCOME_UNKNOWN']);
	expect(world.api.requests).toHaveLength(1);
	expect(await verify(world.gateway)).toMatch(/^0 Entries 1 to \d+ are intact/);
});
