import { keyed, useGateway, verdict } from '../gateway/support/fixture';
import { afterAsking } from '../support/settling';
import { rowsOf, runSql } from '../support/store';
import { action, FAR } from './storedActions';

const world = useGateway();
const berlin = useGateway(() => ({ time_zone: 'Europe/Berlin' }));
const run = (route, data, { agent } = world) => agent.execute(action(route, data));
const CREATES = {
	tasks: { title: 'Call' },
	reminders: { text: 'Call', due: FAR },
	reports: { title: 'Sales', body: 'Up' },
};

describe.each(['tasks', 'reminders'])('the due of %s', (service) => {
	const create = (due, where) => run(`${service}.create`, { ...CREATES[service], due }, where);

	test.each([
		['2099-01-15 09:00', '2099-01-15T09:00:00+01:00'],
		['2099-07-15T09:00:00', '2099-07-15T09:00:00+02:00'],
		['2030-10-27T02:30-05:00', '2030-10-27T02:30:00-05:00'],
	])('%s is %s in Berlin', async (due, read) => {
		expect((await create(due, berlin)).body.result.due).toBe(read);
	});

	test.each([
		['2030-01-15T09:00', 'set time_zone', world],
		['2030-03-31T02:30', 'skipped or repeated', berlin],
		['2030-10-27T02:30', 'skipped or repeated', berlin],
		['2030-02-30T09:00Z', 'must be a date and time', berlin],
	])('%s is refused: %s', async (due, cause, where) => {
		const reply = await create(due, where);
		expect(verdict(reply)).toEqual([422, 'failed', 'VALIDATION_ERROR']);
		expect(reply.body.error.message).toContain(cause);
	});
});

test('every route names the fields it does not use, and a dry run stores nothing', async () => {
	const ids = {};
	for (const [service, data] of Object.entries(CREATES)) {
		const create = action(`${service}.create`, { ...data, owner: 'Ann' });
		const dry = (await world.agent.post('/v1/actions/dry-run', create)).body.result;
		const would_send = service === 'reports' ? { title: data.title } : data;
		expect(dry).toMatchObject({ configured: true, unused_fields: ['owner'], would_send });
		expect(rowsOf(world.gateway, service)).toEqual([]);
		const { result } = (await world.agent.execute(create)).body;
		expect(result.unused_fields).toEqual(['owner']);
		ids[service] = result.id;
	}
	for (const route of ['tasks.complete', 'reminders.cancel']) {
		const { body } = await run(route, { id: ids[route.split('.')[0]], why: 'Done' });
		expect(body.result.unused_fields).toEqual(['why']);
	}
	expect((await run('tasks.list', { limit: 1 })).body.result.unused_fields).toEqual(['limit']);
});

test('a kill before or after the write settles itself, with one record', async () => {
	const sent = [];
	const send = async (route, data, isWritten = true) => {
		const request = keyed(action(route, data));
		const { id } = (await world.agent.execute(request)).body.result;
		sent.push({ request, id, isWritten });
		return id;
	};
	for (const [service, data] of Object.entries(CREATES))
		for (const isWritten of [true, false]) await send(`${service}.create`, data, isWritten);
	await send('tasks.complete', { id: sent[0].id });
	await send('reminders.cancel', { id: sent[2].id });
	await send('tasks.list', {});
	const storedIds = () =>
		Object.keys(CREATES).flatMap((table) => rowsOf(world.gateway, table).map(({ id }) => id));
	const before = storedIds();
	await world.gateway.stop('SIGKILL');

	// A signal cannot be aimed between two commits, so the database is put back to that point.
	for (const { request, id, isWritten } of sent) {
		const rewind = "UPDATE executions SET status = 'running', outcome = NULL";
		runSql(world.gateway, `${rewind} WHERE idempotency_key = '${request.idempotency_key}'`);
		if (!isWritten)
			runSql(world.gateway, `DELETE FROM ${request.target_service} WHERE id = '${id}'`);
	}
	const running = rowsOf(world.gateway, 'executions').filter(({ status }) => status === 'running');
	expect(running).toHaveLength(sent.length);

	await world.gateway.start();
	for (const { request, id } of sent) {
		await world.gateway.clock.until(
			async () => (await world.agent.execute(request)).body.status === 'completed',
		);
		expect((await world.agent.execute(request)).body.result.id).toBe(id);
	}
	expect(storedIds().sort()).toEqual(before.sort());
});

test('a write that a kill cut off is not made once its route is blocked', async () => {
	const request = keyed(action('tasks.create', { title: 'Cut off' }));
	const { id } = (await world.agent.execute(request)).body.result;
	await world.gateway.stop('SIGKILL');
	runSql(
		world.gateway,
		`UPDATE executions SET status = 'running', outcome = NULL WHERE idempotency_key = '${request.idempotency_key}';
		DELETE FROM tasks WHERE id = '${id}'`,
	);
	world.gateway.writeConfig({
		policy: { rules: [{ name: 'closed', route: ['tasks.*'], effect: 'block' }] },
	});
	await world.gateway.start();
	expect((await afterAsking(world.gateway, request)).status).toBe('unknown');
	expect(rowsOf(world.gateway, 'tasks').map((task) => task.id)).not.toContain(id);
});
