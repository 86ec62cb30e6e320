import { signIn } from '../../inbox/support';
import { rowsOf, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';
import { keyed, task } from '../support/fixture';

// Both agent keys are named "bot".
let api, gateway, staging, production;
const inStaging = (name, role) => gateway.client(name, role, '--environment', 'staging');
beforeAll(async () => {
	api = await startServer(({ path }) => ({ body: [{ path }] }));
	const apis = {
		live: { base_url: api.url },
		sandbox: { base_url: `${api.url}/sandbox`, environment: 'staging' },
	};
	const routes = { 'shop.look': { api: 'live', method: 'GET', path: '/x' } };
	const rule = 'data.title == "limited"';
	gateway = await startGateway({
		services: { custom_api: { apis, routes } },
		policy: {
			rules: [
				{
					name: 'by name',
					route: 'tasks.create',
					effect: 'block',
					when: 'requester != "bot" && data.title == "named"',
				},
			],
			limits: [{ name: 'one', route: 'tasks.create', when: rule, per: '1d', count: 1 }],
		},
	});
	[staging, production] = [await inStaging('bot', 'agent'), gateway.agent];
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

const action = (route, data = {}) => ({
	action: 'act',
	target_service: route.split('.')[0],
	operation: route.split('.')[1],
	data,
});
const bodies = async (given, clients) => {
	const all = [];
	for (const client of clients) all.push((await client.execute(given)).body);
	return all;
};
const verdicts = async (given, clients) =>
	(await bodies(given, clients)).map(({ error, status }) => error?.code ?? status);
const ask = async (client, given) =>
	(await client.post('/v1/approvals', given)).body.result.approval_id;
const listed = async (client, list) => (await client.get(`/v1/${list}`)).body.data;

test('a limit counts each environment by itself', async () => {
	expect(await verdicts(task({ title: 'limited' }), [staging, staging, production])).toEqual([
		'completed',
		'LIMIT_EXCEEDED',
		'completed',
	]);
});

test('a staging key reaches only what is marked for staging, and is told what to set', async () => {
	const raw = (name) => action('custom_api.request', { api: name, method: 'GET', path: '/raw' });
	for (const given of [action('shop.look'), raw('live')]) {
		const [{ error }] = await bodies(given, [staging]);
		expect(error).toMatchObject({
			code: 'ENVIRONMENT_MISMATCH',
			message: expect.stringContaining('environment: staging'),
		});
	}
	expect(await verdicts(raw('sandbox'), [staging, production])).toEqual([
		'completed',
		'ENVIRONMENT_MISMATCH',
	]);
	expect(api.requests.map(({ path }) => path)).toEqual(['/sandbox/raw']);
	const { services } = (await staging.get('/v1/capabilities')).body;
	expect(services.filter(({ configured }) => configured).map(({ name }) => name)).toEqual([
		'custom_api',
		'reminders',
		'reports',
		'tasks',
	]);
});

test('each environment has its own workflow for one route', async () => {
	const claim = (worker, path, headers) =>
		worker.post('/v1/claims', { url: api.url + path, routes: ['stripe.pay'] }, headers);
	const unmarked = await gateway.client('payer', 'worker');
	await claim(await inStaging('payer', 'worker'), '/staging');
	expect(await verdicts(action('stripe.pay'), [production])).toEqual(['ENVIRONMENT_MISMATCH']);
	expect((await claim(unmarked, '/trial', { 'x-hermes-environment': 'staging' })).status).toBe(403);
	await claim(unmarked, '/production');
	const answers = await bodies(action('stripe.pay'), [staging, production]);
	expect(answers.map(({ result }) => result.path)).toEqual(['/staging', '/production']);
});

test.each([
	['an idempotency key', keyed(task({ title: 'keyed' }))],
	['a repeat', { ...task({ title: 'repeated' }), on_repeat: 'block' }],
])('%s does not cross', async (_, given) => {
	const [one, other] = await bodies(given, [staging, production]);
	expect([one.status, other.status]).toEqual(['completed', 'completed']);
	expect(one.result.id).not.toBe(other.result.id);
});

test('an approval is not found, named, read or listed from another environment', async () => {
	const given = { ...task({ title: 'approved' }), requires_approval: true };
	const approval_id = await ask(staging, given);
	await gateway.approver.decide(approval_id, 'approve');
	for (const one of [given, { ...given, approval_id }])
		expect(await verdicts(one, [production])).toEqual(['APPROVAL_REQUIRED']);
	expect((await production.get(`/v1/approvals/${approval_id}`)).status).toBe(404);
	expect(await verdicts(given, [staging])).toEqual(['completed']);
	await ask(production, task());
	await production.execute(task());
	for (const list of ['approvals', 'executions', 'activity'])
		for (const [client, environment] of [
			[staging, 'staging'],
			[production, 'production'],
		]) {
			const owners = (await listed(client, list)).map(
				(row) => `${row.requester} ${row.environment}`,
			);
			expect([...new Set(owners)]).toEqual([`bot ${environment}`]);
		}
});

test('tasks, reminders and reports are each environment’s own', async () => {
	const run = async (client, route, data) => (await client.execute(action(route, data))).body;
	const { id } = (await run(staging, 'tasks.create', { title: 'named' })).result;
	expect(JSON.stringify(await run(production, 'tasks.list'))).not.toContain(id);
	expect((await run(production, 'tasks.complete', { id })).error.code).toBe('NOT_FOUND');
	const reminder = await run(staging, 'reminders.create', {
		text: 'Call',
		due: '2099-01-01T09:00:00Z',
	});
	expect((await run(production, 'reminders.cancel', { id: reminder.result.id })).error.code).toBe(
		'NOT_FOUND',
	);
	const report = await run(staging, 'reports.create', { title: 'Week' });
	expect((await staging.get(`/v1/reports/${report.result.id}`)).status).toBe(200);
	expect((await production.get(`/v1/reports/${report.result.id}`)).status).toBe(404);
});

test('one batch key makes a batch in each environment, shown under the plain name', async () => {
	const batch = { key: 'week', kind: 'batch', position: 0 };
	for (const client of [staging, production])
		await ask(client, { ...task({ title: 'batched' }), on_approval: 'execute', batch });
	const batches = rowsOf(gateway, 'batches');
	expect(batches).toHaveLength(2);
	const person = await signIn(gateway, 'Ana');
	for (const { id } of batches)
		expect((await person.get(`/inbox/batches/${id}`)).html).toContain('Asked by <bdi>bot</bdi>');
});

test('a staging approver key decides, and each subscriber hears, only in its environment', async () => {
	const tester = await inStaging('tester', 'approver');
	const listeners = { staging, production, tester, manager: gateway.approver };
	for (const [name, client] of Object.entries(listeners))
		await client.post('/v1/subscriptions', {
			url: `${api.url}/events/${name}`,
			events: ['approval.requested'],
		});
	const ids = [
		await ask(production, task({ title: 'heard' })),
		await ask(staging, task({ title: 'heard' })),
	];
	await until(() => rowsOf(gateway, 'outbox').length === 0);
	const heard = api.requests.filter(({ path }) => path.startsWith('/events/'));
	expect(heard.map(({ path, body }) => `${path} ${body.data.environment}`).sort()).toEqual([
		'/events/manager production',
		'/events/production production',
		'/events/staging staging',
		'/events/tester staging',
	]);
	expect((await listed(tester, 'approvals')).map(({ id }) => id)).not.toContain(ids[0]);
	expect((await tester.decide(ids[0], 'approve')).status).toBe(404);
	expect((await tester.decide(ids[1], 'approve')).status).toBe(200);
});

test('a production key does not keep a revoked staging key’s request alive', async () => {
	const id = await ask(staging, { ...task({ title: 'revoked' }), on_approval: 'execute' });
	const key = rowsOf(gateway, 'api_keys').find((one) => one.name === 'bot' && one.environment);
	await gateway.cli('keys', 'revoke', key.id);
	await gateway.approver.decide(id, 'approve');
	const outcome = await until(
		async () => (await gateway.approver.get(`/v1/approvals/${id}`)).body.outcome,
	);
	expect(outcome.error?.details.rule).toBe('key: revoked');
});
