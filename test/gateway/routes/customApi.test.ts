import { closedUrl } from '../../support/server';
import { read, TOKEN, useGateway, verdict, write } from '../support/fixture';

const world = useGateway(async ({ url }) => ({
	apis: { down: { base_url: await closedUrl() }, slow: { base_url: url, timeout: '1s' } },
}));
const send = async (data) => world.agent.execute(await world.approved(write(data)));
const FAILED = [200, 'failed', 'SERVICE_ERROR'];
const UNKNOWN = [200, 'unknown', 'OUTCOME_UNKNOWN'];

test.each(['POST', 'put', 'PATCH', 'DELETE'])(
	'%s goes below the base URL with the configured headers',
	async (method) => {
		world.api.respond = () => ({ status: 201, body: { id: 7 } });
		const data = {
			method,
			path: 'refunds',
			query: { q: 'a&b=c' },
			headers: { authorization: 'mine' },
		};
		expect((await send(data)).body.result).toMatchObject({
			status: 201,
			body: { id: 7 },
			unused_fields: ['headers'],
		});
		expect(world.api.requests).toMatchObject([
			{
				method: method.toUpperCase(),
				url: '/v2/refunds?q=a%26b%3Dc',
				body: { amount: 10 },
				headers: {
					authorization: `Bearer ${TOKEN}`,
					'idempotency-key': expect.stringMatching(/^exe_/),
				},
			},
		]);
	},
);

test.each([
	'/../admin',
	'a/../../admin',
	'/%2e%2e/admin',
	'/..%2fadmin',
	'/%252e%252e/admin',
	'\\..\\admin',
	'/..;/admin',
	'SELF/admin',
])('the path %s is refused', async (path) => {
	const reply = await world.agent.execute(read({ path: path.replace('SELF', world.api.url) }));
	expect(verdict(reply)).toEqual([422, 'failed', 'INVALID_ENDPOINT']);
	expect(world.api.requests).toEqual([]);
});

test('a path that looks like a host stays a path', async () => {
	const { host } = new URL(world.api.url);
	await world.agent.execute(read({ path: `//${host}/admin` }));
	expect(world.api.requests.map(({ url }) => url)).toEqual([`/v2/${host}/admin`]);
});

test('an API that the config does not name is refused, with what to set', async () => {
	const reply = await world.agent.execute(read({ api: 'constructor' }));
	expect(verdict(reply)).toEqual([422, 'failed', 'SERVICE_NOT_CONFIGURED']);
	expect(reply.body.error.message).toContain('services.custom_api.apis');
});

test.each([
	['a 400', { status: 400, body: {} }, FAILED],
	['a 500', { status: 500, body: '<h1>Oops</h1>' }, UNKNOWN],
	['a redirect', { status: 307, headers: { location: '/elsewhere' }, body: {} }, UNKNOWN],
	['a dropped connection', 'drop', UNKNOWN],
	['a timeout', 'hang', UNKNOWN],
])(
	'after %s a read has failed, a write is judged, and neither is sent again',
	async (_, answer, expected) => {
		world.api.respond = () => answer;
		const api = answer === 'hang' ? 'slow' : 'billing';
		expect(verdict(await world.agent.execute(read({ api })))).toEqual(FAILED);
		expect(verdict(await send({ api }))).toEqual(expected);
		expect(world.api.requests.map(({ method }) => method)).toEqual(['GET', 'POST']);
	},
);

test('a write to a server that is down certainly did nothing', async () => {
	expect(verdict(await send({ api: 'down' }))).toEqual(FAILED);
});

test.each([200, 401])(
	'a secret echoed with a %i reaches no result, record or log',
	async (status) => {
		world.api.respond = ({ headers }) => ({
			status,
			body: { seen: headers.authorization, [TOKEN]: 1 },
		});
		const reply = await world.agent.execute(read());
		const records = await world.approver.get('/v1/executions');
		expect(JSON.stringify(reply.body)).toContain('Bearer [redacted]');
		expect(JSON.stringify([reply.body, records.body, world.gateway.log])).not.toContain(TOKEN);
	},
);

test('a reply over 1 MiB fails a read, and does not undo a write', async () => {
	world.api.respond = () => ({ body: 'x'.repeat(1024 * 1024 + 1) });
	expect(verdict(await world.agent.execute(read()))).toEqual(FAILED);
	expect((await send({})).body).toMatchObject({
		status: 'completed',
		result: { body: null, body_error: expect.any(String) },
	});
});

test('a reply nested too deeply to store is kept as text', async () => {
	const body = '['.repeat(50_000) + ']'.repeat(50_000);
	world.api.respond = () => ({ body });
	expect((await send({})).body.result).toMatchObject({ status: 200, body });
});

test('a correlation id with a line break stays one header', async () => {
	await world.agent.execute(read({}, { correlation_id: 'a\r\nx-admin: 1' }));
	expect(world.api.requests[0].headers['x-correlation-id']).toBe('a%0D%0Ax-admin: 1');
});
