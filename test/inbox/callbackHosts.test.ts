import { allowableHost } from '../../gateway/src/platform/callbacks';
import { useGateway, write } from '../gateway/support/fixture';
import { clientFor, replicaOf, rowsOf } from '../support/gateway';
import { until } from '../support/until';
import { signIn } from './support';

const world = useGateway(() => ({ callbacks: { allowed_hosts: [] } }));
let admin;
beforeAll(async () => (admin = await signIn(world.gateway, 'Boss', '--admin')));

const wait = async (client, callback_url, headers) =>
	(
		await client.post(
			'/v1/approvals',
			{ ...write(), on_approval: 'execute', callback_url },
			headers,
		)
	).body;
const listed = async (person = admin) =>
	[...(await person.get('/inbox/people')).html.matchAll(/name="host" value="([^"]+)"/g)].map(
		([, host]) => host,
	);

test('one press allows a refused host on every replica, and another takes that back', async () => {
	const [address, { host }] = [`${world.api.url}/resume?token=private`, new URL(world.api.url)];
	const replica = replicaOf(world.gateway);
	await replica.start();
	try {
		const there = clientFor(replica, world.agent.key);
		expect((await wait(there, address)).error.message).toContain('People page');
		expect(await listed()).toEqual([host]);
		expect(await listed(await signIn(world.gateway, 'Plain'))).toEqual([]);
		for (let tap = 0; tap < 2; tap++) await admin.post('/inbox/hosts', { host });
		const id = await until(async () => (await wait(there, address)).result?.approval_id);
		await world.approver.decide(id, 'reject');
		await until(() => world.api.requests.length > 0);
		const fromElsewhere = await wait(there, address, { 'x-forwarded-for': '203.0.113.9' });
		expect(fromElsewhere.error.code).toBe('CALLBACK_NOT_ALLOWED');
		await admin.post('/inbox/hosts', { host, remove: '1' });
		await until(async () => (await wait(there, address)).error?.code === 'CALLBACK_NOT_ALLOWED');
	} finally {
		await replica.stop();
	}
	const entries = rowsOf(world.gateway, 'audit_entries').filter(({ type }) =>
		type.startsWith('callback'),
	);
	expect(entries.map(({ type, actor, facts }) => [type, actor, JSON.parse(facts).host])).toEqual([
		['callback_host.allowed', 'Boss', host],
		['callback_host.removed', 'Boss', host],
	]);
});

test('a key cannot flood the list or push out another’s host, and only a listed host can be allowed', async () => {
	const other = await world.gateway.client('trigger', 'agent');
	await other.post('/v1/subscriptions', { url: 'https://N8N.invalid/hook' });
	await Promise.all(
		Array.from({ length: 40 }, (_, n) => wait(world.agent, `http://h${n}.invalid/`)),
	);
	const hosts = await listed();
	expect([hosts.length, hosts.at(-1)]).toEqual([4, 'n8n.invalid:443']);
	expect((await admin.post('/inbox/hosts', { host: 'other.invalid:80' })).status).toBe(400);
});

// Only text is judged here. Nothing is called.
test.each([
	['http://169.254.0.1/', undefined],
	['http://0xa9fe0001/', undefined],
	['http://[::ffff:169.254.0.1]/', undefined],
	['http://[::ffff:127.0.0.1]/', undefined],
	['http://[fe80::1]/', undefined],
	['http://0.0.0.0/', undefined],
	['http://Metadata./', undefined],
	['http://localhost./', undefined],
	['http://127.1/', undefined],
	['http://10.0.0.5:5678/', '10.0.0.5:5678'],
	['http://[fd12::5]/', '[fd12::5]:80'],
	['http://n8n.localhost:5678/', 'n8n.localhost:5678'],
])('for %s from another machine, an admin is offered %s', (address, host) =>
	expect(allowableHost(address, { isRemote: true })).toBe(host),
);
