import { runSql } from '../../support/store';
import { until } from '../../support/until';
import { verdict } from '../support/fixture';
import { refund, useTwoHosts } from '../support/twoHosts';

const world = useTwoHosts();
const goLive = () => world.change({ api: { base_url: world.live.url } });
const stored = async (id) => (await world.approver.get(`/v1/approvals/${id}`)).body;
const outcomeOf = (id) => until(async () => (await stored(id)).outcome);

async function approved(action = refund(), more = {}) {
	const approval_id = await world.ask(action);
	expect((await world.approver.decide(approval_id, 'approve', more)).status).toBe(200);
	return { ...action, approval_id };
}

async function callTool(name, args) {
	const request = {
		jsonrpc: '2.0',
		id: 1,
		method: 'tools/call',
		params: { name, arguments: args },
	};
	const accept = 'application/json, text/event-stream';
	return JSON.parse(
		(await world.agent.post('/mcp', request, { accept })).body.result.content[0].text,
	);
}

test.each([
	['host', () => ({ api: { base_url: world.live.url } })],
	['base path', () => ({ api: { base_url: `${world.sandbox.url}/live` } })],
	['path', () => ({ route: { path: '/payouts/{order}' } })],
	['method', () => ({ route: { method: 'DELETE' } })],
])('an approval does not cover another %s, and is not spent by trying', async (_, changes) => {
	const action = await approved();
	await world.change(changes());
	for (const request of [action, { ...action, approval_id: undefined }]) {
		const { status, error } = (await world.agent.execute(request)).body;
		expect([status, error?.details.rule]).toEqual(['approval_required', 'destination: changed']);
	}
	expect(world.calls()).toEqual([0, 0]);

	await world.change();
	expect((await world.agent.execute(action)).body.status).toBe('completed');
});

test('a new token, timeout or closing slash is the same destination', async () => {
	const action = await approved();
	const headers = { authorization: 'Bearer new' };
	await world.change({ api: { base_url: `${world.sandbox.url}/`, headers, timeout: '9s' } });
	expect((await world.agent.execute(action)).body.status).toBe('completed');
});

test.each([
	['as it is', undefined],
	['with an edit', { order: 'other', amount: 5 }],
])('a request that has moved expires when it is approved %s', async (_, data) => {
	const action = refund({ on_approval: 'execute' });
	const id = await world.ask(action);
	await goLive();
	const reply = await world.approver.decide(id, 'approve', { data });
	expect(verdict(reply)).toEqual([403, 'expired', 'APPROVAL_EXPIRED']);
	expect(reply.body.error.message).toContain('somewhere else');
	expect([(await outcomeOf(id)).status, world.calls()]).toEqual(['expired', [0, 0]]);

	const again = await approved({ ...action, idempotency_key: undefined });
	expect([(await outcomeOf(again.approval_id)).status, world.calls()]).toEqual([
		'completed',
		[0, 1],
	]);
});

test('an edit may name another record, and is then bound in turn', async () => {
	const edit = (order) => approved(refund(), { data: { order, amount: 5 } });
	const [first, second] = [await edit('7'), await edit('8')];
	await world.agent.execute(first);
	await goLive();
	expect((await world.agent.execute(second)).body.status).toBe('approval_required');
	expect([world.sandbox.requests[0].path, world.calls()]).toEqual(['/orders/7/refunds', [1, 0]]);
});

test('asking again with the key of an approval that has moved does not claim that it waits', async () => {
	const [given, waiting] = [await approved(), refund()];
	await world.ask(waiting);
	await goLive();
	for (const action of [given, waiting])
		expect((await world.agent.post('/v1/approvals', action)).body.status).toBe('expired');

	const anew = await approved({ ...given, approval_id: undefined, idempotency_key: undefined });
	expect((await world.agent.execute({ ...anew, approval_id: undefined })).body.status).toBe(
		'completed',
	);
	expect(world.calls()).toEqual([0, 1]);
});

test('a review that the gateway will not run is not bound', async () => {
	const id = await world.ask(refund({ on_approval: 'report' }));
	await goLive();
	expect((await world.approver.decide(id, 'approve')).body.status).toBe('approved');
});

test('an approval that was stored without a destination still runs', async () => {
	const action = await approved();
	runSql(
		world.gateway,
		`UPDATE approvals SET destination = NULL WHERE id = '${action.approval_id}'`,
	);
	expect((await world.agent.execute(action)).body.status).toBe('completed');
});

test('over MCP a call that has moved is not run, and can be asked for again', async () => {
	const [early, late] = [refund().data, refund().data];
	const ask = async (data) => (await callTool('billing_refund', data)).result.approval_id;
	const [given, waiting] = [await ask(early), await ask(late)];
	await world.gateway.cli('pause');
	await world.approver.decide(given, 'approve');
	await goLive();
	await world.approver.decide(waiting, 'approve');
	await world.gateway.cli('resume');
	await outcomeOf(given);

	expect(await callTool('check_approval', { approval_id: given })).toMatchObject({
		status: 'failed',
		error: { message: expect.stringContaining('needs a new approval') },
	});
	expect(await callTool('check_approval', { approval_id: waiting })).toMatchObject({
		status: 'expired',
		note: expect.stringContaining('not done'),
	});
	expect(world.calls()).toEqual([0, 0]);

	for (const [data, old] of [
		[early, given],
		[late, waiting],
	]) {
		const id = await until(async () => {
			const asked = (await callTool('billing_refund', data)).result?.approval_id;
			return asked !== old && asked;
		});
		await world.approver.decide(id, 'approve');
		expect((await outcomeOf(id)).status).toBe('completed');
	}
	expect(world.calls()).toEqual([0, 2]);
});
