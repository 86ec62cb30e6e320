import { randomUUID } from 'node:crypto';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { action } from './storedActions';

const SIGN_IN = '\n<!DOCTYPE html>\n<html><body><form>Sign in</form></body></html>';
let server, gateway;

beforeAll(async () => {
	server = await startServer();
	const route = (api, method, more) => ({ api, method, path: '/x', sensitive: false, ...more });
	const base_url = server.url;
	const apis = {
		plain: { base_url },
		keyed: { base_url, honours_idempotency_key: true, fails_when: 'body.state == "refused"' },
		told: {
			base_url,
			succeeds_when: 'body.state == "paid"',
			fails_when: 'body.state == "refused"',
		},
	};
	const routes = {
		'shop.write': route('plain', 'POST'),
		'shop.read': route('plain', 'GET'),
		'shop.page': route('plain', 'GET', { succeeds_when: 'status == 200' }),
		'shop.slack': route('plain', 'POST', { fails_when: 'body.ok == false' }),
		'shop.keyed': route('keyed', 'POST'),
		'shop.pay': route('told', 'POST'),
		'shop.look': route('told', 'GET'),
		'shop.own': route('told', 'POST', { succeeds_when: 'status in [201, 409]' }),
	};
	const rules = [{ name: 'open', route: ['custom_api.request'], effect: 'allow' }];
	gateway = await startGateway({ policy: { rules }, services: { custom_api: { apis, routes } } });
});
afterAll(() => Promise.all([gateway?.close(), server.close()]));

async function run(route, reply, data = {}, more = {}) {
	server.requests.length = 0;
	server.respond = typeof reply === 'function' ? reply : () => reply;
	return (
		await gateway.agent.execute(action(route, data, { idempotency_key: randomUUID(), ...more }))
	).body;
}

test.each([
	[{ ok: false }, 'unknown', 'failed'],
	[{ success: false, error: 'card declined' }, 'unknown', 'failed'],
	[{ Success: false, Message: 'card declined' }, 'unknown', 'failed'],
	[{ success: 'false' }, 'unknown', 'failed'],
	[{ ok: 0 }, 'unknown', 'failed'],
	[SIGN_IN, 'unknown', 'failed'],
	[{ error: { code: 7 } }, 'unknown', 'failed'],
	[{ data: null, errors: [{ message: 'Denied' }] }, 'unknown', 'failed'],
	[{ status: 'ERROR', message: 'Bad token' }, 'unknown', 'failed'],
	[{ id: 7, status: 'failed', error: 'Out of stock' }, 'unknown', 'completed'],
	[[{ success: true }, { success: false }], 'unknown', 'completed'],
])('a 200 with %j is %s for a write and %s for a read', async (body, ofWrite, ofRead) => {
	for (const [route, method, status] of [
		['shop.write', 'POST', ofWrite],
		['shop.read', 'GET', ofRead],
	]) {
		const request = { api: 'plain', method, path: '/raw' };
		for (const result of [
			await run(route, { body }),
			await run('custom_api.request', { body }, request),
		]) {
			expect([result.status, result.error?.details.service_body ?? result.result.body]).toEqual([
				status,
				body,
			]);
		}
	}
});

test.each([
	[{ ok: true, error: 'A warning' }],
	[{ id: 7, error: null, errors: [] }],
	[{ id: 7, error: false, status: 'pending' }],
	[{ id: 7, last_run: { success: false } }],
	[{ html: SIGN_IN }],
	[[{ id: 7 }]],
	[{}],
	['OK'],
	[''],
	['<?xml version="1.0"?><refund id="7"/>'],
])('a 200 with %j is completed', async (body) => {
	for (const route of ['shop.write', 'shop.read'])
		expect((await run(route, { body })).status).toBe('completed');
});

test('JSON that is labelled as something else is read all the same', async () => {
	expect((await run('shop.write', { body: '{"ok":false}' })).status).toBe('unknown');
});

test.each([
	['shop.pay', 200, { state: 'paid', success: false }, 'completed'],
	['shop.pay', 200, { state: 'refused' }, 'failed'],
	['shop.pay', 500, { state: 'refused' }, 'failed'],
	['shop.pay', 200, { state: 'queued' }, 'unknown'],
	['shop.pay', 200, {}, 'unknown'],
	['shop.pay', 200, SIGN_IN, 'unknown'],
	['shop.pay', 400, {}, 'failed'],
	['shop.pay', 502, 'Bad Gateway', 'unknown'],
	['shop.look', 200, { state: 'queued' }, 'failed'],
	['shop.own', 409, {}, 'completed'],
	['shop.own', 200, { state: 'paid' }, 'unknown'],
	['shop.own', 200, { state: 'refused' }, 'failed'],
	['shop.own', 201, { state: 'refused' }, 'unknown'],
	['shop.page', 200, SIGN_IN, 'completed'],
	['shop.slack', 200, { ok: false }, 'failed'],
	['shop.slack', 200, { id: 7 }, 'completed'],
	['shop.slack', 200, SIGN_IN, 'unknown'],
])('under the conditions of %s, %i with %j is %s', async (route, status, body, outcome) => {
	const { error, result, ...rest } = await run(route, { status, body });
	expect([rest.status, error?.details.service_body ?? result.body]).toEqual([outcome, body]);
});

test("an API's conditions also hold for custom_api.request", async () => {
	const request = { api: 'told', method: 'POST', path: '/raw' };
	expect((await run('custom_api.request', { body: { state: 'refused' } }, request)).status).toBe(
		'failed',
	);
});

test.each([
	['shop.write', 'unknown', 0],
	['shop.slack', 'completed', 1],
])('after a denial on %s the same key gives %s', async (route, status, calls) => {
	const key = { idempotency_key: randomUUID() };
	await run(route, { body: { ok: false } }, {}, key);
	expect((await run(route, { body: { ok: true } }, {}, key)).status).toBe(status);
	expect(server.requests).toHaveLength(calls);
});

test('a condition that cannot be read is refused at load', async () => {
	const apis = { shop: { base_url: server.url, succeeds_when: 'reply.ok' } };
	const broken = new GatewayProcess(`${gateway.folder}/broken`, {
		services: { custom_api: { apis } },
	});
	await expect(broken.cli('check')).rejects.toMatchObject({
		stderr: expect.stringMatching(/shop\.succeeds_when.*reply/),
	});
});

test('fails_when on a second try says nothing about a first that was lost', async () => {
	const reply = () => (server.requests.length === 1 ? 'drop' : { body: { state: 'refused' } });
	expect((await run('shop.keyed', reply)).status).toBe('unknown');
});
