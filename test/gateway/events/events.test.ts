import { randomUUID } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { hostList, isHostAllowed } from '../../../gateway/src/platform/config/hosts';
import { until } from '../../support/until';
import { rowsOf } from '../../support/store';
import { task, useGateway, verdict } from '../support/fixture';

const world = useGateway();
let made = [];

async function subscribe(client, events) {
	const path = `/${randomUUID()}`;
	const { body } = await client.post('/v1/subscriptions', { url: world.api.url + path, events });
	made.push([client, body.id]);
	const requests = () => world.api.requests.filter((request) => request.path === path);
	const received = (count) => until(() => requests().length >= count && requests());
	return { ...body, path, requests, received };
}

afterEach(async () => {
	for (const [client, id] of made) await client.call('DELETE', `/v1/subscriptions/${id}`);
	made = [];
});

const ids = (requests) => requests.map(({ body }) => body.data.id);

test('a delivery is signed, and holds the record', async () => {
	const { secret, received } = await subscribe(world.agent, ['approval.requested']);
	await world.agent.execute(task());
	const id = await world.ask(task({ title: 'Zoë 📦 \u2028' }));
	const [{ text, headers }] = await received(1);
	expect(new Webhook(secret).verify(text, headers)).toEqual({
		type: 'approval.requested',
		timestamp: expect.any(String),
		data: (await world.agent.get(`/v1/approvals/${id}`)).body,
	});
	expect(world.gateway.log).not.toContain(secret);
});

test("an agent hears its own events, an approver everyone's, and a revoked key none", async () => {
	const [other, gone] = await Promise.all([
		world.gateway.client('other', 'agent'),
		world.gateway.client('gone', 'approver'),
	]);
	const [own, all, none] = await Promise.all(
		[other, world.approver, gone].map((c) => subscribe(c)),
	);
	await world.gateway.cli('keys', 'revoke', 'gone');
	const first = await world.ask(task());
	const second = (await other.post('/v1/approvals', task())).body.result.approval_id;
	expect(ids(await all.received(2))).toEqual([first, second]);
	expect(ids(await own.received(1))).toEqual([second]);
	expect(none.requests()).toEqual([]);
	expect(rowsOf(world.gateway, 'outbox').filter(({ queue }) => queue === none.id)).toEqual([]);
});

test('subscribing again changes the events only, and just the owner sees or deletes it', async () => {
	const { id, url, secret } = await subscribe(world.agent);
	const events = ['approval.decided'];
	const again = await world.agent.post('/v1/subscriptions', { url, events });
	expect(again.body).toMatchObject({ id, secret, events });
	const path = `/v1/subscriptions/${id}`;
	const record = { id, url, events, created_at: again.body.created_at };
	expect((await world.agent.get(path)).body).toEqual(record);
	for (const method of ['GET', 'DELETE']) {
		expect((await world.approver.call(method, path)).status).toBe(404);
	}
	expect((await world.agent.call('DELETE', path)).status).toBe(200);
	expect((await world.agent.get(path)).status).toBe(404);
});

test('a subscription that is deleted later loses no event if it is renewed, and else ends', async () => {
	const [renewed, left] = [await subscribe(world.agent), await subscribe(world.agent)];
	world.api.respond = () => ({ status: 404 });
	for (const { id } of [renewed, left])
		await world.agent.call('DELETE', `/v1/subscriptions/${id}?later=true`);
	const asked = await world.ask(task());
	const again = await world.agent.post('/v1/subscriptions', { url: renewed.url });
	expect(again.body).toMatchObject({ id: renewed.id, secret: renewed.secret });

	await renewed.received(1);
	world.gateway.clock.advance(11 * 60_000);
	await until(async () => (await world.agent.get(`/v1/subscriptions/${left.id}`)).status === 404);
	expect(rowsOf(world.gateway, 'outbox').map(({ queue }) => queue)).toEqual([renewed.id]);
	world.api.respond = () => ({});
	await world.gateway.clock.until(() => {
		world.gateway.clock.advance(2 * 60_000);
		return rowsOf(world.gateway, 'outbox').length === 0;
	});
	expect(ids(renewed.requests()).at(-1)).toBe(asked);
});

test('failures are retried under one id, and later events wait their turn', async () => {
	const { received } = await subscribe(world.agent);
	const replies = [
		'drop',
		{ status: 404 },
		{ status: 307, headers: { location: `${world.api.url}/elsewhere` } },
		{ body: 'n8n is starting up. Please wait' },
	];
	world.api.respond = () => replies.shift() ?? {};
	const [a, b, c] = [await world.ask(task()), await world.ask(task()), await world.ask(task())];
	const requests = await received(7);
	expect(ids(requests)).toEqual([a, a, a, a, a, b, c]);
	expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).toBe(3);
	expect(world.api.requests).toHaveLength(7);
});

test('a slow receiver holds up no other, and unsubscribing drops what waits', async () => {
	const [slow, quick] = [await subscribe(world.agent), await subscribe(world.agent)];
	world.api.respond = ({ path }) => (path === slow.path ? 'hang' : {});
	const asked = [await world.ask(task()), await world.ask(task())];
	expect(ids(await quick.received(2))).toEqual(asked);
	expect(slow.requests()).toHaveLength(1);
	await world.agent.call('DELETE', `/v1/subscriptions/${slow.id}`);
	expect(rowsOf(world.gateway, 'outbox').filter(({ queue }) => queue === slow.id)).toEqual([]);
});

test.each([
	'https://n8n.example.invalid/?token=hush',
	'ftp://127.0.0.1/',
	'http://a:hush@127.0.0.1',
	'',
])('the callback "%s" is refused', async (url) => {
	const reply = await world.agent.post('/v1/subscriptions', { url });
	expect([reply.status, reply.body.error.code]).toEqual([422, 'CALLBACK_NOT_ALLOWED']);
	expect(reply.body.error.message).toContain('callbacks.allowed_hosts');
	expect(JSON.stringify(reply.body)).not.toContain('hush');
});

test.each([{ events: ['approval.asked'] }, { events: [] }, { event: ['approval.decided'] }])(
	'%j is refused',
	async (fields) => {
		const reply = await world.agent.post('/v1/subscriptions', { url: world.api.url, ...fields });
		expect(verdict(reply)).toEqual([422, 'failed', 'VALIDATION_ERROR']);
	},
);

test.each([
	[' N8N.Example.com ', 'https://n8n.example.com:8443/x', true],
	['n8n:5678', 'http://n8n:5678', true],
	['n8n:5678', 'http://n8n:5679', false],
	['n8n:443', 'https://n8n', true],
	['n8n:80', 'http://n8n:81', false],
	['[0:0:0:0:0:0:0:1]', 'http://[::1]:5678', true],
	['example.com', 'https://n8n.example.com', false],
	['example.com', 'https://example.com.example.org', false],
])('the entry "%s" and %s: %s', (entry, url, expected) => {
	expect(isHostAllowed(hostList.parse([entry]), new URL(url))).toBe(expected);
});

test.each(['https://n8n', '*.example.com', 'a, b', 'n8n:99999', ''])('"%s" is no host', (entry) => {
	expect(() => hostList.parse([entry])).toThrow('must be a host or host:port');
});
