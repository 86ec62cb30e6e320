import { randomUUID } from 'node:crypto';
import { startServer } from '../../support/server';
import { until } from '../../support/until';
import { task, useGateway, verdict } from '../support/fixture';

const world = useGateway(() => ({
	policy: {
		rules: [
			{ name: 'small', route: 'n8n_tool.tip', when: 'data.amount <= 5', effect: 'allow' },
			{
				name: 'own',
				route: 'n8n_tool.cancel',
				when: 'facts.order.owner != "ada"',
				effect: 'block',
			},
		],
		limits: [{ name: 'one', route: 'n8n_tool.gift', per: '1d', count: 1 }],
	},
}));
const schema = { type: 'object', properties: { amount: { type: 'number' } } };
const call = (operation = 'refund', tool = {}, more = {}) => ({
	action: operation,
	target_service: 'n8n_tool',
	operation,
	data: { order: randomUUID(), amount: 5 },
	tool: { version: '1', schema, allowed: true, ...tool },
	...more,
});
const reserve = (body) => world.agent.post('/v1/reservations', body);
const report = ({ body }, outcome, client = world.agent) =>
	client.post(`/v1/reservations/${body.result.reservation_id}/outcome`, outcome);
const HELD = { allowed: false };

test('of 200 equal calls at once, one is reserved', async () => {
	const body = call();
	const replies = await Promise.all(Array.from({ length: 200 }, () => reserve(body)));
	expect(replies.filter((reply) => reply.body.status === 'valid')).toHaveLength(1);
});

test("a call needs a rule of the caller's or the gateway's, and rules read the caller's facts", async () => {
	const facts = (owner) => ({ facts: { order: { owner } } });
	const calls = [
		call('refund', HELD),
		call('tip', HELD),
		call('get', { ...HELD, read_only: true }),
		call('cancel', {}, facts('ada')),
		call('cancel', {}, facts('bo')),
		call('cancel'),
	];
	const replies = await Promise.all(calls.map(reserve));
	expect(replies.map(({ body }) => body.status)).toEqual([
		'approval_pending',
		'valid',
		'valid',
		'valid',
		'failed',
		'failed',
	]);
});

test('an approval wakes the caller, and is spent once, on the edited data and the same tool', async () => {
	const sleeper = await startServer();
	const body = call('refund', HELD, { callback_url: sleeper.url });
	const { approval_id } = (await reserve(body)).body.result;
	const data = { ...body.data, amount: 2 };
	await world.approver.decide(approval_id, 'approve', { data });
	await until(() => sleeper.requests.length > 0);
	await sleeper.close();

	expect((await reserve(body)).body.result).toMatchObject({
		approval_id,
		approval_status: 'approved',
	});
	const edited = { ...body, data, approval_id };
	expect((await reserve({ ...edited, tool: { version: '2' } })).body.status).toBe(
		'approval_pending',
	);
	expect((await world.agent.execute(edited)).body.success).toBe(false);
	const reserved = await reserve(edited);
	expect(verdict(await reserve(edited))).toEqual([409, 'unknown', 'REQUEST_IN_PROGRESS']);
	await report(reserved, { status: 'completed', result: { paid: 2 } });
	expect((await reserve(edited)).body).toMatchObject({ status: 'completed', result: { paid: 2 } });
});

test('a reservation counts for a limit until it has failed', async () => {
	const first = await reserve(call('gift'));
	expect((await reserve(call('gift'))).body.error.code).toBe('LIMIT_EXCEEDED');
	await report(first, { status: 'failed' });
	expect((await reserve(call('gift'))).body.status).toBe('valid');
});

test('only a tool can be reserved, and only its own key reports on it', async () => {
	expect((await reserve({ ...task(), tool: { version: '1' } })).status).toBe(422);
	expect((await reserve(call('refund', { schema: { type: 'nope' } }))).status).toBe(422);
	expect((await reserve({ ...call(), tool: undefined })).status).toBe(422);
	const other = await world.gateway.client('other', 'agent');
	expect((await report(await reserve(call()), { status: 'completed' }, other)).status).toBe(404);
});

test('Activity and a replay of the policy know reserved calls', async () => {
	const body = call('tip', HELD);
	await report(await reserve(body), { status: 'completed' });
	const found = async () =>
		(await world.agent.get(`/v1/activity?q=${body.data.order}`)).body.data[0]?.status ===
		'completed';
	await until(found);
	const { judged, changed } = JSON.parse(await world.gateway.cli('policy', 'replay'));
	expect(judged).toBeGreaterThan(0);
	expect(changed.filter(({ route }) => /tip|get|cancel/.test(route))).toEqual([]);
});

test('a reservation outlasts a restart, is unclear with no report, and takes the first clear one', async () => {
	const { gateway, agent } = world;
	const reserved = await reserve(call());
	const status = async () =>
		(await agent.get(`/v1/executions/${reserved.body.result.reservation_id}`)).body.status;
	await gateway.stop();
	await gateway.start();
	expect(await status()).toBe('running');
	gateway.clock.advance(5 * 60_000);
	await gateway.clock.until(async () => (await status()) === 'unknown');
	await report(reserved, { status: 'completed' });
	await report(reserved, { status: 'failed' });
	expect(await status()).toBe('completed');
}, 60_000);
