import { once } from 'node:events';
import { connect } from 'node:net';
import { clientFor } from '../../support/gateway';
import { until } from '../../support/until';
import { holdReplies, read, task, useGateway, verdict, write } from '../support/fixture';

const TOKEN = 'metrics-token-0123456789';
const world = useGateway(() => ({
	metrics: { token: TOKEN },
	requests: { per_minute: 30, timeout: '1s' },
}));
const logged = (text) => world.gateway.log.split('\n').filter((line) => line.includes(text));

/** Sends the start of a request. `answer` is all that came back when the connection closed. */
async function begin(text) {
	const socket = connect(Number(new URL(world.gateway.url).port), '127.0.0.1');
	let received = '';
	socket.on('data', (chunk) => (received += chunk)).on('error', () => undefined);
	await once(socket, 'connect');
	socket.write(text);
	return { socket, answer: new Promise((done) => socket.on('close', () => done(received))) };
}
const halfPost = () =>
	begin(
		`POST /v1/actions/execute HTTP/1.1\r\nHost: x\r\nX-API-Key: ${world.agent.key}\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{`,
	);

test('metrics need their own token, count what is stored, and hold no path', async () => {
	await world.ask(write());
	await world.agent.get('/v1/executions/made-up');
	await world.agent.get('/made-up');
	for (const client of [world.agent, world.approver])
		expect((await client.get('/metrics')).status).toBe(401);
	const { body } = await clientFor(world.gateway, TOKEN).get('/metrics');
	expect(body.split('\n')).toEqual(
		expect.arrayContaining([
			'hermes_store_up 1',
			'hermes_approvals_pending 1',
			'hermes_executions_running 0',
			'hermes_executions_unknown 0',
			'hermes_outbox_messages 0',
			'hermes_paused 0',
			'hermes_request_duration_seconds_count{method="POST",route="/v1/approvals",status="201"} 1',
			'hermes_request_duration_seconds_count{method="GET",route="/v1/executions/:id",status="404"} 1',
			'hermes_request_duration_seconds_count{method="other",route="other",status="404"} 1',
		]),
	);
	expect(body).not.toContain('made-up');
});

test('a refusal is logged with its correlation id and without its payload', async () => {
	await world.agent.execute(write({ body: 'private' }), { 'x-correlation-id': 'run-17' });
	await until(() => logged('run-17').length);
	const line = { code: 'APPROVAL_REQUIRED', status: 403, caller: 'bot', correlation_id: 'run-17' };
	expect(JSON.parse(logged('run-17')[0])).toMatchObject(line);
	expect(logged('private')).toEqual([]);
});

test('a key past its rate is refused on every door, and other keys are not', async () => {
	const eager = await world.gateway.client('eager', 'agent');
	const replies = await Promise.all(Array.from({ length: 70 }, () => eager.execute(read())));
	const refused = replies.filter(({ status }) => status !== 200);
	expect(refused).toHaveLength(40);
	expect(world.api.requests).toHaveLength(70 - refused.length);
	await until(async () => {
		const reply = await eager.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'ping' });
		return reply.status !== 200 && refused.push(reply);
	});
	for (const reply of refused) {
		expect(verdict(reply)).toEqual([429, 'failed', 'RATE_LIMITED']);
		expect(reply.headers.get('retry-after')).toMatch(/^([1-5]?\d|60)$/);
	}
	expect((await world.agent.execute(task())).status).toBe(200);
	await until(() => logged('RATE_LIMITED').length);
	expect(logged('RATE_LIMITED').length).toBeLessThan(4);
	world.gateway.clock.advance(refused.at(-1).headers.get('retry-after') * 1000);
	expect((await eager.execute(task())).status).toBe(200);
});

test('a clock that is set back does not lock a key out', async () => {
	const eager = await world.gateway.client('busy', 'agent');
	const statuses = async (count) =>
		(await Promise.all(Array.from({ length: count }, () => eager.get('/v1/executions')))).map(
			({ status }) => status,
		);
	expect(await statuses(31)).toContain(429);
	world.gateway.clock.step(-3_600_000);
	world.gateway.clock.advance(60_000);
	expect(await statuses(1)).toEqual([200]);
	world.gateway.clock.step(3_600_000);
});

test.each(['/v1/actions/execute', '/v1/approvals', '/v1/subscriptions', '/mcp'])(
	'%s refuses a body that is too large or too deep',
	async (path) => {
		const large = await begin(
			`POST ${path} HTTP/1.1\r\nHost: x\r\nX-API-Key: ${world.agent.key}\r\nContent-Type: application/json\r\nContent-Length: 2000000\r\n\r\n`,
		);
		expect(await large.answer).toMatch(/^HTTP\/1.1 413[^]*INPUT_TOO_LARGE/);
		const deep = await world.agent.post(path, '['.repeat(400_000) + ']'.repeat(400_000));
		expect(verdict(deep)).toEqual([413, 'failed', 'INPUT_TOO_LARGE']);
	},
);

test('a request that is sent too slowly gets 408, and a slow service does not', async () => {
	const release = holdReplies(world.api);
	const reply = world.agent.execute(read());
	await until(() => world.api.requests.length);
	for (const { answer } of [await halfPost(), await begin('GET /health HT')])
		expect(await answer).toMatch(/^HTTP\/1.1 408/);
	release();
	expect((await reply).body.status).toBe('completed');
});

test('a stop is not ready, drops a stalled client, and finishes an approval that the gateway runs', async () => {
	expect(await world.agent.get('/ready')).toMatchObject({ status: 200, body: { status: 'ready' } });
	const release = holdReplies(world.api);
	const id = await world.ask(write({}, { on_approval: 'execute' }));
	await world.approver.decide(id, 'approve');
	await until(() => world.api.requests.length);
	const [probe, stalled] = [await begin('GET /ready HTTP/1.1\r\nHost: x\r\n'), await halfPost()];
	await world.agent.get('/health');
	const stopped = world.gateway.stop();
	await until(() =>
		world.agent.get('/health').then(
			() => false,
			() => true,
		),
	);
	probe.socket.write('\r\n');
	expect(await probe.answer).toMatch(/^HTTP\/1.1 503/);
	await stalled.answer;
	release();
	await stopped;
	expect(world.gateway.child.exitCode).toBe(0);
	await world.gateway.start();
	const { data } = (await world.approver.get('/v1/executions')).body;
	expect(data.filter(({ approval_id }) => approval_id === id)).toMatchObject([
		{ status: 'completed' },
	]);
	expect(world.api.requests).toHaveLength(1);
});
