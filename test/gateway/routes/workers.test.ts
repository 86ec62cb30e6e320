import { Webhook } from 'standardwebhooks';
import { rowsOf } from '../../support/gateway';
import { closedUrl } from '../../support/server';
import { runSql } from '../../support/store';
import { keyed, task, useGateway, verdict } from '../support/fixture';

const world = useGateway(() => ({ workers: { timeout: '1s' } }));
let worker;
beforeAll(async () => {
	// Named like the agent, whose records and events it must not get.
	worker = await world.gateway.client('bot', 'worker');
});
beforeEach(async () => {
	world.api.respond = ({ path }) => ({ body: [{ path }] });
	for (const { id } of rowsOf(world.gateway, 'subscriptions'))
		await worker.call('DELETE', `/v1/claims/${id}`);
});

const claim = (routes, path = '/hook', client = worker) =>
	client.post('/v1/claims', { url: world.api.url + path, routes });
const ship = { action: 'ship', target_service: 'shop', operation: 'ship', data: { order: 7 } };
const performer = async (action) =>
	(await world.agent.execute({ ...keyed(action), ...action })).body.result?.path;

test('only a worker claims, and it does nothing else', async () => {
	const replies = await Promise.all([
		claim(['*'], '/', world.agent),
		claim(['*'], '/', world.approver),
		worker.execute(task()),
		worker.post('/v1/approvals', task()),
		worker.decide('apr_1', 'approve'),
		worker.get('/v1/approvals'),
		worker.get('/v1/executions'),
		worker.post('/v1/subscriptions', { url: world.api.url }),
	]);
	expect(replies.map(({ status }) => status)).toEqual(Array(8).fill(403));
	expect((await worker.get('/v1/capabilities')).status).toBe(200);
	await claim(['tasks.*']);
	world.api.respond = () => 'hang';
	await world.ask(task());
	expect(rowsOf(world.gateway, 'outbox')).toEqual([]);
});

test('a claim needs routes and an allowed host', async () => {
	for (const routes of [[], [' '], ['gmail'], ['gmail.send crm.*']])
		expect(verdict(await claim(routes))).toEqual([422, 'failed', 'VALIDATION_ERROR']);
	const { body } = await worker.post('/v1/claims', { url: 'http://n8n.invalid/', routes: ['*'] });
	expect(body.error.code).toBe('CALLBACK_NOT_ALLOWED');
});

test('a new route is offered, and called once with a signature', async () => {
	const { secret } = (await claim([' Shop.Ship ', 'mall.*'])).body;
	const { services } = (await world.agent.get('/v1/capabilities')).body;
	expect(services.at(-1)).toEqual({ name: 'shop', configured: true, operations: ['ship'] });
	await world.agent.execute({ ...ship, dry_run: true });
	const action = keyed(ship);
	expect([await performer(action), await performer(action)]).toEqual(['/hook', '/hook']);
	expect(
		world.api.requests.map(({ text, headers }) => new Webhook(secret).verify(text, headers)),
	).toMatchObject([{ route: 'shop.ship', data: ship.data, requester: 'bot' }]);
});

test('the most specific claim wins, then the newest, and schemas still hold', async () => {
	await claim(['shop.ship'], '/exact');
	await claim(['shop.*'], '/old');
	await claim(['shop.*', 'shop.ship*'], '/new');
	await claim(['tasks.*'], '/all');
	const madeUp = { ...ship, operation: 'pack' };
	expect((await world.agent.execute(madeUp)).body.error.details.rule).toBe('unlisted: shop.pack');
	const actions = [ship, await world.approved(madeUp), task()];
	expect(await Promise.all(actions.map(performer))).toEqual(['/exact', '/new', '/all']);
	expect((await world.agent.execute(task({}))).status).toBe(422);
});

test('a claim is void while its owner has no valid key', async () => {
	runSql(world.gateway, 'DELETE FROM held_routes');
	await claim(['shop.ship'], '/hook', await world.gateway.client('gone', 'worker'));
	expect(await performer(ship)).toBe('/hook');
	await world.gateway.cli('keys', 'revoke', 'gone');
	expect(verdict(await world.agent.execute(keyed(ship)))).toEqual([
		422,
		'failed',
		'UNSUPPORTED_SERVICE',
	]);
	await claim(['shop.*'], '/successor');
	await world.gateway.client('gone', 'worker');
	expect(await performer(await world.approved({ ...ship, data: { order: 8 } }))).toBe('/successor');
});

test.each([
	[{ status: 404, body: {} }, 'failed'],
	[{ status: 401, body: {} }, 'failed'],
	[{ body: 'n8n is starting up. Please wait' }, 'failed'],
	[{ status: 503, body: { message: 'Database is not ready!' } }, 'failed'],
	[{ status: 409, body: {} }, 'unknown'],
	[{ status: 500, body: {} }, 'unknown'],
	[{ status: 502, body: 'Bad Gateway' }, 'unknown'],
	[{ body: { message: 'Workflow was started' } }, 'unknown'],
	[{ body: [] }, 'unknown'],
	[{ body: [{}] }, 'unknown'],
	[{ body: [{ id: 1 }, { error: 'Refused' }] }, 'unknown'],
	[{ body: [{ ok: false }] }, 'unknown'],
	[{ body: [{ id: 1 }, { success: false }] }, 'unknown'],
	[{ body: '<!DOCTYPE html><title>Sign in</title>' }, 'unknown'],
	['drop', 'unknown'],
	['hang', 'unknown'],
	[{ body: [{ id: 1, error: null }] }, 'completed'],
])('the answer %j is %s, after one call', async (reply, status) => {
	await claim(['shop.ship']);
	world.api.respond = () => reply;
	expect((await world.agent.execute(keyed(ship))).body.status).toBe(status);
	expect(world.api.requests).toHaveLength(1);
});

test('an approval is for the workflow that had claimed the route', async () => {
	await claim(['shop.ship'], '/sandbox');
	const order = (number) => world.approved({ ...ship, data: { order: number } });
	const [same, moved] = [await order(1), await order(2)];
	await claim(['shop.ship', 'shop.pack'], '/sandbox');
	expect(await performer(same)).toBe('/sandbox');
	await claim(['shop.ship'], '/live');
	expect((await world.agent.execute(moved)).body.error?.details.rule).toBe('destination: changed');
	expect(world.api.requests).toHaveLength(1);
});

test('an approval for a built-in service does not run a workflow', async () => {
	const approved = await world.approved(task());
	await claim(['tasks.create']);
	expect((await world.agent.execute(approved)).body.status).toBe('approval_required');
	expect(world.api.requests).toEqual([]);
});

test('an n8n that is down is a clean failure', async () => {
	await worker.post('/v1/claims', { url: await closedUrl(), routes: ['shop.ship'] });
	expect(verdict(await world.agent.execute(keyed(ship)))).toEqual([200, 'failed', 'SERVICE_ERROR']);
});
