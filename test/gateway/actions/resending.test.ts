import { signIn } from '../../inbox/support';
import { afterAsking, executionOf } from '../../support/settling';
import { until } from '../../support/until';
import { refund, useTwoHosts } from '../support/twoHosts';
import { rowsOf } from '../../support/store';

const world = useTwoHosts({ api: { honours_idempotency_key: true }, route: { sensitive: false } });
// The long wait keeps the gateway from trying again within the same call.
const BUSY = { status: 503, headers: { 'retry-after': '3600' }, body: {} };
const rule = (effect, more) => ({
	rules: [{ name: 'new', route: ['billing.*'], effect, ...more }],
});
const resolve = (action, outcome) =>
	world.approver.post(`/v1/executions/${executionOf(world.gateway, action).id}/resolution`, {
		outcome,
	});

/** Runs an action whose first call ends in doubt, after `meanwhile`. A repeat would succeed. */
async function loseFirstCall(action, meanwhile, agent = world.agent) {
	world.sandbox.respond = async () => {
		world.sandbox.respond = () => ({ body: { ok: true } });
		await meanwhile();
		return BUSY;
	};
	await agent.execute(action);
	return (await afterAsking(world.gateway, action)).status;
}

/** An action about which the gateway is still asking. */
async function stillUnknown() {
	const action = refund();
	world.sandbox.respond = () => BUSY;
	expect((await world.agent.execute(action)).body.status).toBe('unknown');
	return action;
}

test.each([
	['its route is blocked', () => rule('block')],
	['a rule asks for approval', () => rule('approve')],
	['the route has become sensitive', () => ({ route: { sensitive: true } })],
	['base_url has changed', () => ({ api: { base_url: world.live.url } })],
	['the path has changed', () => ({ route: { path: '/payouts/{order}' } })],
	['the method has changed', () => ({ route: { method: 'PUT' } })],
])('an unknown is left to a person once %s', async (_, changes) => {
	const action = refund();
	expect(await loseFirstCall(action, () => world.change(changes()))).toBe('unknown');
	expect(world.calls()).toEqual([1, 0]);

	await world.change();
	expect((await world.agent.execute(action)).body.status).toBe('unknown');
	expect(world.calls()).toEqual([1, 0]);
});

test.each([
	['completed', 1, 2],
	['unknown', 2, 1],
])('an approved unknown ends as %s under a quorum of %i', async (status, quorum, calls) => {
	const action = refund();
	await world.approver.decide(await world.ask(action), 'approve');
	expect(await loseFirstCall(action, () => world.change(rule('approve', { quorum })))).toBe(status);
	expect(world.calls()).toEqual([calls, 0]);
});

test('an unknown that a known value allowed is repeated', async () => {
	await world.change(rule('allow', { conditions: [{ field: 'amount', operator: 'isKnown' }] }));
	const first = refund();
	await world.approver.decide(await world.ask(first), 'approve');
	expect((await world.agent.execute(first)).body.status).toBe('completed');
	expect(await loseFirstCall(refund(), () => undefined)).toBe('completed');
	expect(world.calls()).toEqual([3, 0]);
});

test('an unknown is not repeated for a key that has been revoked', async () => {
	const leaver = await world.gateway.client('leaver', 'agent');
	const revoke = () => world.gateway.cli('keys', 'revoke', 'leaver');
	expect(await loseFirstCall(refund(), revoke, leaver)).toBe('unknown');
	expect(world.calls()).toEqual([1, 0]);
});

test('a new token, and a limit that the first try used up, do not stop the repeat', async () => {
	const limits = [{ name: 'one', route: ['billing.*'], count: 1, per: '1h' }];
	await world.change({ limits });
	const rotate = () => world.change({ limits, api: { headers: { authorization: 'Bearer new' } } });
	expect(await loseFirstCall(refund(), rotate)).toBe('completed');
	const [first, ...repeats] = world.sandbox.requests.map(
		({ headers }) => headers['idempotency-key'],
	);
	expect(repeats).toEqual([first]);
});

test('a pause only puts the repeat off', async () => {
	const action = refund();
	world.sandbox.respond = async () => {
		world.sandbox.respond = () => ({ body: { ok: true } });
		await world.gateway.cli('pause');
		return BUSY;
	};
	expect((await world.agent.execute(action)).body.status).toBe('unknown');
	expect(world.calls()).toEqual([1, 0]);
	await world.gateway.cli('resume');
	expect((await afterAsking(world.gateway, action)).status).toBe('completed');
});

test.each([
	['done', 'completed'],
	['not_done', 'failed'],
])('a person can say %s while the provider is still asked', async (outcome, status) => {
	const action = await stillUnknown();
	expect((await resolve(action, outcome)).body.status).toBe(status);
	expect(executionOf(world.gateway, action)).toMatchObject({ status, settle_at: null });
	expect((await resolve(action, 'done')).body.error.code).toBe('ALREADY_DECIDED');
});

test('the inbox takes an answer while the provider is still asked', async () => {
	const person = await signIn(world.gateway, 'dana');
	const action = await stillUnknown();
	const path = `/inbox/unknown/${executionOf(world.gateway, action).id}`;
	const forms = (await person.get('/inbox/unknown')).html.split('</form>');
	expect(forms.find((form) => form.includes(path))).toMatch(/still asking[^]*value="not_done"/);
	await person.post(path, { outcome: 'not_done' });
	expect(executionOf(world.gateway, action)).toMatchObject({ status: 'failed', settle_at: null });
});

test.each([
	['succeeds', { body: { ok: true } }, 409, 'completed'],
	['ends in doubt', BUSY, 200, 'failed'],
])('"not done" waits for a repeat on its way, which %s', async (_, reply, code, status) => {
	const action = await stillUnknown();
	let answer;
	world.sandbox.respond = () => new Promise((send) => (answer = send));
	await world.gateway.clock.until(() => answer);

	const resolution = resolve(action, 'not_done');
	await until(() => executionOf(world.gateway, action).settle_at === null, 10_000);
	expect((await world.agent.execute(action)).body.status).toBe('unknown');
	answer(reply);

	expect((await resolution).status).toBe(code);
	expect(executionOf(world.gateway, action)).toMatchObject({ status, settle_at: null });
});

test('after Done, an attempt that is under way sends nothing more', async () => {
	const action = await stillUnknown();
	let sent;
	world.sandbox.respond = async () => {
		sent ??= world.calls();
		await resolve(action, 'done');
		return { status: 503, headers: { 'retry-after': '0' }, body: {} };
	};
	await world.gateway.clock.until(() => sent);
	const { id } = executionOf(world.gateway, action);
	await until(() => !rowsOf(world.gateway, 'leases').some(({ subject }) => subject === id));
	expect(world.calls()).toEqual(sent);
	expect(executionOf(world.gateway, action).status).toBe('completed');
});
