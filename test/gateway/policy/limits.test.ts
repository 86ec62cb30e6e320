import { refundOf } from '../../support/policy';
import { until } from '../../support/until';
import { usePoliced } from '../support/policed';

const world = usePoliced();
const limited = (limit) =>
	world.usePolicy({
		rules: [{ name: 'all', route: '*', effect: 'allow' }],
		limits: [
			{ name: expect.getState().currentTestName, route: 'billing.refund', per: '1h', ...limit },
		],
	});
const codes = async (...amounts) => {
	const found = [];
	for (const amount of amounts) found.push((await world.run(refundOf(amount))).split(' ')[0]);
	return found;
};
const sum = (max) => ({ sum: { of: 'data.amount', max } });
const OVER = 'LIMIT_EXCEEDED';

test.each([
	[{ count: 30 }, 30],
	[sum(1000), 25],
])('100 simultaneous refunds stop at limit %#', async (limit, fitting) => {
	await limited(limit);
	const replies = await Promise.all(
		Array.from({ length: 100 }, () => world.gateway.agent.execute(refundOf(40))),
	);
	expect(replies.filter(({ status }) => status === 429)).toHaveLength(100 - fitting);
	expect(world.api.requests).toHaveLength(fitting);
});

test('a negative amount frees nothing, and text with a comma is no amount', async () => {
	await limited(sum(0.3));
	expect(await codes('0,1', '0.10', 0.2, -5, 0.01)).toEqual([
		OVER,
		'completed',
		'completed',
		'completed',
		OVER,
	]);
});

test('a certain failure gives its room back, and an unknown does not', async () => {
	await limited({ count: 1 });
	world.api.respond = () => (world.api.requests.length === 1 ? { status: 400, body: {} } : 'drop');
	expect(await codes(1, 1, 1)).toEqual(['SERVICE_ERROR', 'OUTCOME_UNKNOWN', OVER]);
});

test('room comes back as the period moves on', async () => {
	const { clock } = world.gateway;
	await limited({ count: 1 });
	expect(await codes(1, 1)).toEqual(['completed', OVER]);
	clock.advance(55 * 60_000);
	expect(await codes(1)).toEqual([OVER]);
	clock.advance(5 * 60_000);
	expect(await codes(1, 1)).toEqual(['completed', OVER]);
	expect(world.api.requests).toHaveLength(2);
});

test('pause stops all execution, also across a restart, and loses nothing', async () => {
	const { gateway } = world;
	const [direct, manual] = [refundOf(5, { idempotency_key: 'paused-1' }), refundOf(60)];
	await gateway.cli('pause');
	await gateway.stop();
	await gateway.start();
	for (const action of [manual, { ...refundOf(61), on_approval: 'execute' }]) {
		await gateway.approver.decide(await world.ask(action), 'approve');
	}
	expect([await world.run(direct), await world.run(manual)]).toEqual(
		Array(2).fill('GATEWAY_PAUSED pause'),
	);
	await gateway.clock.pass(2000);
	expect(world.api.requests).toEqual([]);

	await gateway.cli('resume');
	await Promise.all([
		world.run(direct),
		world.run(manual),
		until(() => world.api.requests.length === 3),
	]);
	expect(world.api.requests.map(({ body }) => body.amount).sort()).toEqual([5, 60, 61]);
});
