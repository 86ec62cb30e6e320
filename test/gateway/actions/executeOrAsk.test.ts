import { randomUUID } from 'node:crypto';
import { until } from '../../support/until';
import { keyed, read, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const send = (action, more) => world.agent.execute({ ...action, on_approval: 'execute', ...more });
const entriesOf = async ({ correlation_id }) =>
	(await world.gateway.cli('audit', 'export'))
		.split('\n')
		.filter((line) => line.includes(correlation_id))
		.map((line) => /"type":"([\w.]+)"/.exec(line)[1]);

test('an action that may run runs at once, whatever its callback', async () => {
	const reply = await send(read(), { callback_url: 'http://not-allowed.invalid/' });
	expect(verdict(reply)).toEqual([200, 'completed', undefined]);
});

test('a held action is one request, which runs once when it is approved', async () => {
	const action = keyed(write({}, { correlation_id: randomUUID() }));
	const replies = await Promise.all(Array.from({ length: 20 }, () => send(action)));
	expect(new Set(replies.map((reply) => verdict(reply).join()))).toEqual(
		new Set(['201,approval_pending,']),
	);
	const ids = [...new Set(replies.map(({ body }) => body.result.approval_id))];
	expect(ids).toHaveLength(1);

	await world.approver.decide(ids[0], 'approve');
	await until(async () => (await send(action)).body.status === 'completed');

	expect(world.api.requests).toHaveLength(1);
	expect((await entriesOf(action)).filter((type) => type !== 'action.replayed')).toEqual([
		'approval.requested',
		'approval.approved',
		'execution.started',
		'execution.finished',
	]);
	expect((await world.agent.get(`/v1/activity?q=${ids[0]}`)).body.data).toMatchObject([
		{ status: 'completed', rule: 'catalog: custom_api.request' },
	]);
});

test('a rejection answers its key, and the same action under another', async () => {
	const action = keyed(write());
	await world.approver.decide((await send(action)).body.result.approval_id, 'reject');
	for (const again of [action, keyed(action)])
		expect((await send(again)).body.status).toBe('rejected');
});

test('a rejection holds back another spelling of the same request', async () => {
	const action = read({}, { requires_approval: true });
	await world.approver.decide(await world.ask(action), 'reject');
	const respelt = read({ ...action.data, method: 'get' });
	expect(verdict(await world.agent.execute(respelt))).toEqual([
		403,
		'rejected',
		'APPROVAL_REJECTED',
	]);
});

test.each([
	['CALLBACK_NOT_ALLOWED', { callback_url: 'http://not-allowed.invalid/' }],
	['VALIDATION_ERROR', { batch: { key: 'k', kind: 'plan', position: 0 } }],
	['VALIDATION_ERROR', { title: 7 }],
])('nobody is asked after %s', async (code, more) => {
	expect(verdict(await send(write(), more))).toEqual([422, 'failed', code]);
});
