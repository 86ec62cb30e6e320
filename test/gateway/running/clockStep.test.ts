import { startAgent } from '../../support/fakeAgent';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { rowsOf } from '../../support/store';
import { until } from '../../support/until';

const HOUR = 3_600_000;
const PATIENCE_MS = 10_000;
const DOWN = { status: 503, headers: { 'retry-after': '3600' }, body: {} };
const action = { action: 'write', target_service: 'keyed', operation: 'write', data: {} };
let api, subscriber, agent, gateway, taskId;
let isDown = true;
const heard = [];

const lastSigned = () => rowsOf(gateway, 'audit_checkpoints').at(-1)?.seq;
const task = async () => (await gateway.agent.get(`/v1/agent-tasks/${taskId}`)).body;

// Each job is left waiting for its next try. Then the clock steps back, and the outage ends.
beforeAll(async () => {
	api = await startServer(() => (isDown ? DOWN : { body: {} }));
	subscriber = await startServer(({ body }) => {
		if (isDown) return { status: 500, body: {} };
		heard.push(body);
		return { body: {} };
	});
	agent = await startAgent();
	agent.isBroken = true;
	const apis = { keyed: { base_url: api.url, honours_idempotency_key: true } };
	const routes = { 'keyed.write': { api: 'keyed', method: 'POST', path: '/', sensitive: false } };
	gateway = await startGateway({ agent: agent.config, services: { custom_api: { apis, routes } } });
	await gateway.agent.post('/v1/subscriptions', { url: subscriber.url });
	expect((await gateway.agent.execute(action)).body.status).toBe('unknown');
	taskId = (await gateway.agent.post('/v1/agent-tasks', { prompt: 'Go', schema: {} })).body.id;
	await until(async () => (await task()).problem && subscriber.requests.length > 0 && lastSigned());

	gateway.clock.step(-HOUR);
	isDown = agent.isBroken = false;
});
afterAll(() => Promise.all([gateway?.close(), api.close(), subscriber.close(), agent.close()]));

describe('after the wall clock has stepped back an hour', () => {
	test('an event is tried again', async () => {
		const first = await until(() => heard[0], PATIENCE_MS);
		expect(first).toMatchObject({ type: 'execution.finished', data: { status: 'unknown' } });
	});

	test('an unknown outcome is settled', async () => {
		const settled = async () =>
			(await gateway.agent.get('/v1/executions?status=completed')).body.data[0];
		expect((await until(settled, PATIENCE_MS)).route).toBe('keyed.write');
	});

	test('an agent task is tried again', async () => {
		await until(async () => (await task()).status === 'running', PATIENCE_MS);
		expect(agent.runs).toHaveLength(1);
	});

	test('new audit entries are signed', async () => {
		await gateway.agent.execute(action);
		const { seq } = rowsOf(gateway, 'audit_entries').at(-1);
		await until(() => lastSigned() >= seq, PATIENCE_MS);
		await expect(gateway.cli('audit', 'verify')).resolves.toEqual(expect.any(String));
	});
});
