import { until } from '../support/until';
import { refundOf, startGuarded } from './support/guard';
import { startN8n } from './support/instance';

let instance, world;
beforeAll(async () => {
	instance = await startN8n();
	world = await startGuarded(instance.client);
}, 300_000);
afterAll(() => Promise.all([instance.close(), world.close()]));

test('a call is approved across a restart, and after a kill in mid-call a retry does not run it again', async () => {
	const { client } = instance;
	const agent = await world.deploy(world.guard(), [world.refund()]);
	const [first, second] = [await agent.play([refundOf('A')]), await agent.play([refundOf('B')])];
	const [a, b] = await world.desk.pending(2);
	world.answers.B = 'hang';
	await world.desk.decide(b, 'approve');
	await until(() => world.effects.length === 1);
	await instance.restart('SIGKILL');

	await world.desk.decide(a, 'approve');
	expect((await world.ended(first)).status).toBe('success');
	expect(world.verdicts()).toEqual(['completed']);

	await until(async () => (await client.execution(second.id)).status === 'crashed');
	await client.request('POST', `/executions/${second.id}/retry`, {});
	expect(world.verdicts()).toEqual(['unknown REQUEST_IN_PROGRESS']);
	expect(world.effects.map(({ order }) => order)).toEqual(['B', 'A']);

	world.desk.gateway.clock.advance(5 * 60_000);
	await world.desk.gateway.clock.until(() => world.statuses()[0] === 'unknown');
}, 400_000);
