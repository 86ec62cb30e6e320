import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { read, keyed, useGateway, verdict, write } from '../gateway/support/fixture';
import { signIn, stored } from '../inbox/support';
import { rowsOf } from '../support/store';
import { until } from '../support/until';

const world = useGateway();
let proxy, direct, doomedText;

/** The next transaction that holds `doomedText` is committed, and the answer to that is lost. */
function relay(client) {
	const { hostname, port } = new URL(direct);
	const server = connect(Number(port), hostname);
	let [isDoomed, isCommitting] = [false, false];
	client.on('data', (data) => {
		if (doomedText && data.includes(doomedText)) [isDoomed, doomedText] = [true, undefined];
		isCommitting = isDoomed && data.includes('COMMIT\0');
		server.write(data);
	});
	server.on('data', (data) => (isCommitting ? client.destroy() : client.write(data)));
	client.on('error', () => undefined).on('close', () => server.destroy());
	server.on('error', () => undefined).on('close', () => client.destroy());
}

beforeAll(async () => {
	const { gateway } = world;
	direct = gateway.env.HERMES_DATABASE_URL;
	proxy = createServer(relay).listen(0, '127.0.0.1').unref();
	await once(proxy, 'listening');
	await gateway.stop();
	gateway.env.HERMES_DATABASE_URL = Object.assign(new URL(direct), {
		port: proxy.address().port,
	}).href;
	await gateway.start();
	gateway.env.HERMES_DATABASE_URL = direct;
});
afterAll(() => proxy.close());

function expectDoubt(reply) {
	expect(verdict(reply)).toEqual([503, 'unknown', 'STORE_UNAVAILABLE']);
	expect(reply.body.error.message).toContain('may still take effect');
}

test('an action whose commit is not answered is unknown', async () => {
	doomedText = 'execution.started';
	expectDoubt(await world.agent.execute(keyed(read())));
	expect(rowsOf(world.gateway, 'executions')).toHaveLength(1);
});

test('so is a tool call', async () => {
	doomedText = 'execution.started';
	const params = { name: 'create_task', arguments: { title: 'Call Ada' } };
	const { body } = await world.agent.post('/mcp', {
		jsonrpc: '2.0',
		id: 1,
		method: 'tools/call',
		params,
	});
	expect(JSON.parse(body.result.content[0].text).status).toBe('unknown');
});

test('so are a request for approval and a vote', async () => {
	doomedText = 'approval.requested';
	expectDoubt(await world.agent.post('/v1/approvals', write({}, { on_approval: 'execute' })));
	const [{ id }] = rowsOf(world.gateway, 'approvals');
	doomedText = 'approval.approved';
	expectDoubt(await world.approver.decide(id, 'approve'));
	await until(async () => (await stored(world, id)).outcome?.status === 'completed');
});

test('the inbox does not say that such a vote was not recorded', async () => {
	const [person, id] = [await signIn(world.gateway, 'ana'), await world.ask(write())];
	doomedText = 'approval.approved';
	expect((await person.decide(id, 'approve')).html).toContain('Look at Activity');
	expect((await stored(world, id)).status).toBe('approved');
});
