import { randomUUID } from 'node:crypto';
import { startGateway } from '../../support/gateway';
import { reload } from '../../support/reload';
import { startServer } from '../../support/server';
import { afterAsking } from '../../support/settling';

export const CREDENTIALS = {
	client_id: 'hermes.apps.googleusercontent.com',
	client_secret: 'GOCSPX-client-secret',
	refresh_token: '1//refresh-7d1c',
};

export function refusal(status, reason, message = reason, headers = {}) {
	return { status, headers, body: { error: { code: status, message, errors: [{ reason }] } } };
}

/** Carries the call out, then loses the reply. */
export const dropAfter = (act) => (act(), 'drop');

/**
 * A gateway with one Google service on a fake. `api(request, state)` gives a call's name and a
 * function that carries it out. `world.faults[name]` lists what happens to the next such calls.
 */
export function useGoogle(service, api, emptyState, settings = {}, config = {}) {
	const world = { tokens: new Set() };
	let isReloaded = false;
	function grant({ text }) {
		const form = new URLSearchParams(text);
		if (['client_id', 'client_secret'].some((key) => form.get(key) !== CREDENTIALS[key]))
			return { status: 401, body: { error: 'invalid_client' } };
		if (
			form.get('grant_type') !== 'refresh_token' ||
			form.get('refresh_token') !== CREDENTIALS.refresh_token
		)
			return { status: 400, body: { error: 'invalid_grant' } };
		const access_token = `ya29.${randomUUID()}`;
		world.tokens.add(access_token);
		return { body: { access_token, expires_in: 3599, token_type: 'Bearer' } };
	}
	function respond(request) {
		const isGrant = request.path === '/token';
		const [name, act] = isGrant ? ['token', () => grant(request)] : api(request, world);
		world.calls.push(name);
		if (!isGrant && !world.tokens.has(request.headers.authorization?.replace('Bearer ', '')))
			return refusal(401, 'authError');
		const fault = world.faults[name]?.shift();
		return typeof fault === 'function' ? fault(act, request) : (fault ?? act());
	}
	world.count = (name) => world.calls.filter((call) => call === name).length;
	world.configWith = (more) => {
		const urls = { base_url: world.server.url, oauth_url: `${world.server.url}/token` };
		return {
			...config,
			services: { [service]: { ...CREDENTIALS, ...urls, ...settings, ...more } },
		};
	};
	world.run = (action) => runApproved(world.gateway, action);
	/** The result of an unknown, once the gateway has found out. */
	world.settled = (action) =>
		world.gateway.clock.until(async () => {
			const { body } = await world.gateway.agent.get('/v1/executions');
			const { result } = body.data.find(
				(it) => it.action.idempotency_key === action.idempotency_key,
			);
			return result?.status !== 'unknown' && result;
		});
	/** Loses the reply to the call `name`, which Google carries out or not, and reloads meanwhile. */
	world.reloadDuring = (action, name, isCarriedOut, config) => {
		world.faults[name] = [
			async (act) => {
				if (isCarriedOut) act();
				await reload(world.gateway, config);
				return 'drop';
			},
		];
		isReloaded = true;
		return world.run(action);
	};
	world.afterAsking = (action) => afterAsking(world.gateway, action);
	/** Kills the gateway while it waits for the call `name`, which Google carries out or not. */
	world.killDuring = async (action, name, isCarriedOut, whileDown = () => {}) => {
		const reached = new Promise((resolve) => {
			world.faults[name] = [(act) => (resolve(isCarriedOut && act()), 'hang')];
		});
		const cut = world.run(action).catch(() => 'cut');
		await reached;
		await world.gateway.stop('SIGKILL');
		expect(await cut).toBe('cut');
		whileDown();
		await world.gateway.start();
	};
	beforeAll(async () => {
		world.server = await startServer(respond);
		world.gateway = await startGateway(world.configWith());
	});
	beforeEach(() => void Object.assign(world, { calls: [], faults: {} }, emptyState()));
	afterEach(() => expect(world.gateway.log).not.toMatch(/ya29|GOCSPX|refresh-7d1c/));
	afterEach(async () => {
		if (isReloaded) await reload(world.gateway, world.configWith());
		isReloaded = false;
	});
	afterAll(() => Promise.all([world.gateway?.close(), world.server.close()]));
	return world;
}

export async function runApproved({ agent, approver }, action) {
	const first = await agent.execute(action);
	if (first.body.status !== 'approval_required') return first.body;
	const { approval_id } = (await agent.post('/v1/approvals', action)).body.result;
	await approver.decide(approval_id, 'approve');
	return (await agent.execute({ ...action, approval_id })).body;
}

/** What a route that settles itself must do when the config changes under it. */
export function testRepeats(world, action, write, effects) {
	const blocking = () => ({
		...world.configWith(),
		policy: { rules: [{ name: 'closed', route: ['*'], effect: 'block' }] },
	});

	test('a call that was lost is not repeated once its route is blocked', async () => {
		const lost = action();
		await world.reloadDuring(lost, write, false, blocking());
		expect((await world.afterAsking(lost)).status).toBe('unknown');
		expect([world.count(write), effects()]).toEqual([1, []]);
	});

	test('Google is still asked about a call whose route is blocked', async () => {
		const lost = action();
		world.faults.get = [refusal(400, 'failedPrecondition')];
		expect((await world.reloadDuring(lost, write, true, blocking())).status).toBe('unknown');
		expect((await world.afterAsking(lost)).status).toBe('completed');
		expect([world.count(write), effects().length]).toEqual([1, 1]);
	});

	test('another host is neither asked nor sent the call', async () => {
		const [lost, other] = [action(), await startServer(() => refusal(404, 'notFound'))];
		await world.reloadDuring(lost, write, false, world.configWith({ base_url: other.url }));
		const { status } = await world.afterAsking(lost).finally(other.close);
		expect([status, other.requests, effects()]).toEqual(['unknown', [], []]);
	});
}

/** What every Google route must do. `write` names the call that has the effect. */
export function testGoogleRules(world, action, write, effects) {
	test('a 401 refreshes the token once', async () => {
		await world.run(action());
		world.tokens.clear();
		world.calls = [];
		expect((await world.run(action())).status).toBe('completed');
		expect([world.count('token'), effects().length]).toEqual([1, 2]);
	});

	test('a second 401 is final, and an echoed token is hidden', async () => {
		const echo = (_, { headers }) => refusal(401, 'authError', `Bad ${headers.authorization}`);
		world.faults[write] = [echo, echo, echo];
		const result = await world.run(action());
		expect([result.status, world.count(write), effects().length]).toEqual(['failed', 2, 0]);
		expect(result.error.message).toContain('Bad Bearer [redacted]');
		expect(JSON.stringify(result)).not.toContain('ya29');
	});

	test('a revoked refresh token says what to do', async () => {
		world.tokens.clear();
		world.faults.token = [{ status: 400, body: { error: 'invalid_grant' } }];
		const { status, error } = await world.run(action());
		expect([status, effects()]).toEqual(['failed', []]);
		expect(error.message).toMatch(/revoked. Authorize .* services\.\w+\.refresh_token/);
	});

	test('throttling by 429 or 403 is waited out', async () => {
		world.faults[write] = [
			refusal(429, 'rateLimitExceeded', 'Slow down', { 'retry-after': '0.1' }),
			refusal(403, 'userRateLimitExceeded'),
		];
		expect((await world.run(action())).status).toBe('completed');
		expect(effects()).toHaveLength(1);
	});

	test.each([
		['a long Retry-After', refusal(429, 'rateLimitExceeded', 'Later', { 'retry-after': '3600' })],
		['a 403 that needs a person', refusal(403, 'domainPolicy')],
	])('%s fails with no second try', async (_, fault) => {
		world.faults[write] = [fault];
		const { status, error } = await world.run(action());
		expect([status, error.details.service_status]).toEqual(['failed', fault.status]);
		expect([world.count(write), effects()]).toEqual([1, []]);
	});
}
