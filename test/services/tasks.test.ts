import { task, useGateway, verdict } from '../gateway/support/fixture';

const world = useGateway();
const run = (operation, data, agent = world.agent) => agent.execute(task(data, { operation }));
const list = async (data, agent) => (await run('list', data, agent)).body.result;

test('a task is stored as written, listed and completed', async () => {
	const fields = { title: `Call O'Neil "today"; 100% 🙂`, priority: 'high', due: '2030-01-01' };
	const { body } = await world.agent.execute(task(fields), { 'x-correlation-id': 'run-7' });
	expect(body).toMatchObject({
		success: true,
		status: 'completed',
		action: 'create_task',
		target_service: 'tasks',
		operation: 'create',
		result: { ...fields, id: expect.any(String), status: 'open', created_at: expect.any(String) },
		error: null,
		approval_required: false,
		correlation_id: 'run-7',
		idempotency_key: '',
		executed_at: expect.stringMatching(/^\d{4}-.+Z$/),
	});
	const stored = { ...body.result, policy_rule: undefined };
	expect((await list({ status: 'Open' })).tasks).toEqual([stored]);
	await run('complete', { id: body.result.id });
	expect((await list({ status: 'open' })).tasks).toEqual([]);
	expect((await list({ status: 'all' })).tasks).toEqual([{ ...stored, status: 'completed' }]);
});

test("an agent can neither see nor complete another's task", async () => {
	const other = await world.gateway.client('other', 'agent');
	const { id } = (await run('create', { title: 'Mine' })).body.result;
	expect((await list({}, other)).tasks).toEqual([]);
	expect(verdict(await run('complete', { id }, other))).toEqual([200, 'failed', 'NOT_FOUND']);
});

test('an unknown status is refused, not taken for an empty list', async () => {
	expect(verdict(await run('list', { status: 'late' }))).toEqual([
		422,
		'failed',
		'VALIDATION_ERROR',
	]);
});

test('long lists come in pages that miss nothing', async () => {
	const busy = await world.gateway.client('busy', 'agent');
	const titles = Array.from({ length: 201 }, (_, n) => `Task ${n}`);
	for (const title of titles) await run('create', { title }, busy);
	const first = await list({}, busy);
	const second = await list({ cursor: first.next_cursor }, busy);
	expect([...first.tasks, ...second.tasks].map(({ title }) => title)).toEqual(titles.reverse());
	expect(second.next_cursor).toBeNull();
	const page = (await busy.get('/v1/executions?limit=999')).body;
	const rest = (await busy.get(`/v1/executions?cursor=${page.next_cursor}`)).body;
	expect([page.data.length, rest.data.length]).toEqual([200, 3]);
});

test.each([{ cursor: 2 }, { cursor: 'page 2' }])('%j is not taken for a page', async (data) => {
	expect((await run('list', data)).body.error.message).toContain('next_cursor');
});

test.each(['2030-01-01', 'next Friday'])('a due of "%s" stays as written', async (due) => {
	expect((await run('create', { title: 'Call', due })).body.result.due).toBe(due);
});
