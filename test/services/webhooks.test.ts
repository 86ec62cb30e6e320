import { Webhook } from 'standardwebhooks';
import { buildHandlers, SERVICES } from '../../gateway/src/app/services';
import { closedUrl } from '../support/server';
import { testFaults, useProvider } from './fakes/provider';

const KEY = Buffer.alloc(32, 'signing').toString('base64');
const secret = `whsec_${KEY}`;

/** Checks the signature, and like many receivers does not remove duplicates. */
function fakeReceiver() {
	const effects = [];
	function respond(request) {
		try {
			new Webhook(secret).verify(request.text, request.headers);
		} catch {
			return { status: 401, body: {} };
		}
		return { body: { count: effects.push(request) } };
	}
	return { effects, respond };
}

const world = useProvider(
	fakeReceiver,
	(url) => ({ webhooks: { secret, allowed_hosts: [new URL(url).host] } }),
	KEY,
);
const hook = (more) => ({ url: `${world.server.url}/${crypto.randomUUID()}`, ...more });
const deliver = (more) => world.run('webhooks.deliver', hook(more));

testFaults(world, 'webhooks.deliver', () => hook({ body: { n: 1 } }), 'unknown');

test.each([[{ name: 'Zoë' }], ['text'], [[1]], [null], [undefined]])('signs %j', async (body) => {
	const { result } = await deliver({ method: 'put', body });
	const [{ method, headers, body: received }] = world.fake.effects;
	expect([method, received]).toEqual(['PUT', body === undefined ? {} : body]);
	expect(result).toMatchObject({
		webhook_id: headers['webhook-id'],
		status: 200,
		body: { count: 1 },
	});
	const execution = await world.gateway.agent.get(`/v1/executions/${result.webhook_id}`);
	expect(execution.body.route).toBe('webhooks.deliver');
});

test('follows no redirect', async () => {
	world.faults.push(() => ({ status: 307, headers: { location: '/elsewhere' }, body: {} }));
	expect((await deliver()).error.message).toContain('redirect');
	expect(world.server.requests).toHaveLength(1);
});

test('the 200 of an n8n that is starting is no success', async () => {
	world.faults.push(() => ({ body: 'n8n is starting up. Please wait' }));
	expect((await deliver()).status).toBe('failed');
});

test('refuses another port, a password, another scheme and GET', async () => {
	const { url } = world.server;
	for (const [more, cause] of [
		[{ url: await closedUrl() }, 'services.webhooks.allowed_hosts'],
		[{ url: url.replace('//', '//me:pw@') }, 'no user name or password'],
		[{ url: url.replace('http', 'ftp') }, 'http://'],
		[{ method: 'GET' }, 'POST, PUT, PATCH'],
	]) {
		expect((await world.dryRun('webhooks.deliver', hook(more))).error.message).toContain(cause);
	}
});

test('no host is allowed by default, and a secret must be well formed', () => {
	expect(buildHandlers({}).get('webhooks.deliver').missingSetting).toBe(
		'services.webhooks.allowed_hosts and services.webhooks.secret',
	);
	const { error } = SERVICES.webhooks.settings.safeParse({ secret: 'password' });
	expect(error.issues[0].message).toContain('whsec_');
});

test.each([[{ ok: false }], [{ success: false, error: 'No such list' }], ['<html>Sign in</html>']])(
	'a 200 with %j is unknown, and the answer is shown',
	async (body) => {
		world.faults.push(() => ({ body }));
		expect(await deliver()).toMatchObject({
			status: 'unknown',
			error: { details: { service_body: body } },
		});
		expect(world.writes()).toHaveLength(1);
	},
);
