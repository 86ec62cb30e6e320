import { once } from 'node:events';
import { connect } from 'node:net';
import { ON_POSTGRES } from '../../support/store';
import { until } from '../../support/until';
import { holdReplies, keyed, read, task, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();

test('results, tasks and approvals survive a kill', async () => {
	const action = keyed(task());
	const first = await world.agent.execute(action);
	const approved = await world.approved(write());
	await world.gateway.stop('SIGKILL');
	await world.gateway.start();
	expect((await world.agent.execute(action)).body).toEqual(first.body);
	const list = await world.agent.execute(task({}, { operation: 'list' }));
	expect(list.body.result.tasks.map(({ id }) => id)).toEqual([first.body.result.id]);
	expect((await world.agent.execute(approved)).body.status).toBe('completed');
});

test('a kill in the middle of a call gives unknown, and nothing repeats it', async () => {
	world.api.respond = () => 'hang';
	const action = write();
	const approved = await world.approved(action);
	const cut = world.agent.execute({ ...approved, idempotency_key: 'cut' }).catch(() => 'cut');
	await until(() => world.api.requests.length);
	await world.gateway.stop('SIGKILL');
	expect(await cut).toBe('cut');
	await world.gateway.start();
	// On PostgreSQL a start cannot know that it is alone, so the lease has to lapse.
	if (ON_POSTGRES)
		await world.gateway.clock.until(
			async () => (await world.agent.get('/v1/executions?status=unknown')).body.data[0],
		);
	for (const again of [{ ...action, idempotency_key: 'cut' }, approved]) {
		expect(verdict(await world.agent.execute(again))).toEqual([200, 'unknown', 'OUTCOME_UNKNOWN']);
	}
	expect((await world.agent.execute(action)).body.status).toBe('approval_required');
	expect((await world.agent.get('/v1/executions?status=unknown')).body.data).toHaveLength(1);
	expect(world.api.requests).toHaveLength(1);
});

test('a second start on the same port fails, and leaves a running call alone', async () => {
	const release = holdReplies(world.api);
	const reply = world.agent.execute(read());
	await until(() => world.api.requests.length);
	await expect(world.gateway.cli('serve')).rejects.toThrow('EADDRINUSE');
	expect((await world.agent.get('/v1/executions?status=running')).body.data).toHaveLength(1);
	release();
	expect((await reply).body.status).toBe('completed');
});

test.each(['waits', 'has left'])('SIGTERM lets a call finish whose client %s', async (client) => {
	const release = holdReplies(world.api);
	const action = keyed(read());
	const leaving = new AbortController();
	const reply = fetch(`${world.gateway.url}/v1/actions/execute`, {
		method: 'POST',
		headers: { 'x-api-key': world.agent.key, 'content-type': 'application/json' },
		body: JSON.stringify(action),
		signal: leaving.signal,
	})
		.then((response) => response.json())
		.catch(() => undefined);
	await until(() => world.api.requests.length);
	if (client === 'has left') leaving.abort();
	const stopped = world.gateway.stop();
	await until(() =>
		world.agent.get('/health').then(
			() => false,
			() => true,
		),
	);
	release();
	await stopped;
	expect(world.gateway.child.exitCode).toBe(0);
	await world.gateway.start();
	expect((await reply)?.status).toBe(client === 'waits' ? 'completed' : undefined);
	expect((await world.agent.execute(action)).body.status).toBe('completed');
	expect(world.api.requests).toHaveLength(1);
});

test('a connection that sends nothing does not hold up a stop', async () => {
	await once(connect(Number(new URL(world.gateway.url).port), '127.0.0.1'), 'connect');
	await world.agent.get('/health');
	await world.gateway.stop();
	expect(world.gateway.child.exitCode).toBe(0);
	await world.gateway.start();
});
