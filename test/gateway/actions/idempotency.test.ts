import { until } from '../../support/until';
import { holdReplies, keyed, read, task, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const isReplay = (reply) => reply.headers.get('idempotent-replayed') === 'true';

test('the same key and fingerprint give the first result, marked as a replay', async () => {
	const action = keyed(read());
	const first = await world.agent.execute(action);
	const { api, method, path } = action.data;
	const respelled = {
		action: 'other',
		target_service: ' Custom_API ',
		data: { path, method, api },
		metadata: { try: 2 },
	};
	const second = await world.agent.execute({ ...action, ...respelled });
	expect(verdict(first)).toEqual([200, 'completed', undefined]);
	expect(second.body).toEqual(first.body);
	expect([first, second].map(isReplay)).toEqual([false, true]);
	expect(world.api.requests).toHaveLength(1);
});

test.each([
	['plain', 'plain'],
	['quoted', '"quoted"'],
	['заказ 7', `${encodeURIComponent('заказ')} 7`],
])('the key %s in the body is the key %s in the header', async (idempotency_key, header) => {
	const action = read();
	await world.agent.execute({ ...action, idempotency_key });
	expect(isReplay(await world.agent.execute(action, { 'idempotency-key': header }))).toBe(true);
	expect(world.api.requests).toHaveLength(1);
});

test('without a key, each submission runs', async () => {
	const action = read();
	await world.agent.execute(action);
	await world.agent.execute(action);
	expect(world.api.requests).toHaveLength(2);
});

test('a key that is still running gets 409, and its result later', async () => {
	const release = holdReplies(world.api);
	const action = keyed(read());
	const first = world.agent.execute(action);
	await until(() => world.api.requests.length);
	const second = await world.agent.execute(action);
	release();
	expect(verdict(second)).toEqual([409, 'unknown', 'REQUEST_IN_PROGRESS']);
	expect(second.headers.get('retry-after')).toBe('1');
	expect((await first).body).toEqual((await world.agent.execute(action)).body);
});

test('a key with another fingerprint gets 422, before any other check', async () => {
	const { idempotency_key } = (await world.agent.execute(keyed(task()))).body;
	for (const other of [read(), write()]) {
		const reply = await world.agent.execute({ ...other, idempotency_key });
		expect(verdict(reply)).toEqual([422, 'failed', 'IDEMPOTENCY_KEY_REUSED']);
	}
	expect(world.api.requests).toEqual([]);
});

test("keys are scoped to the caller's name", async () => {
	const [other, rotated] = await Promise.all(
		['other', 'bot'].map((name) => world.gateway.client(name, 'agent')),
	);
	const action = keyed(read());
	await world.agent.execute(action);
	expect(isReplay(await other.execute(action))).toBe(false);
	expect(isReplay(await rotated.execute(action))).toBe(true);
	expect(world.api.requests).toHaveLength(2);
});

test.each([
	['a refusal', '/v1/actions/execute', write(), 'approval_required'],
	['invalid data', '/v1/actions/execute', task({}), 'failed'],
	['a failure that did nothing', '/v1/actions/execute', read(), 'failed'],
	['a validation', '/v1/actions/validate', task(), 'valid'],
	['a dry run', '/v1/actions/dry-run', task(), 'dry_run'],
	['an approval request', '/v1/approvals', task(), 'approval_pending'],
])('%s leaves the key free', async (idempotency_key, path, action, status) => {
	world.api.respond = () => ({ status: 404, body: {} });
	expect((await world.agent.post(path, { ...action, idempotency_key })).body.status).toBe(status);
	const next = await world.agent.execute({ ...task(), idempotency_key });
	expect([next.body.status, isReplay(next)]).toEqual(['completed', false]);
});

test('an unknown outcome keeps the key', async () => {
	world.api.respond = () => 'drop';
	const action = keyed(write());
	await world.agent.execute(await world.approved(action));
	const again = await world.agent.execute(action);
	expect([again.body.status, isReplay(again)]).toEqual(['unknown', true]);
	expect(world.api.requests).toHaveLength(1);
});
