import { signIn } from '../../inbox/support';
import { refund } from '../../support/actions';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

const MINUTE = 60_000;
let api, gateway, stale, spared, unused, waiting;

async function ask(order, decision) {
	const { approval_id } = (await gateway.agent.post('/v1/approvals', refund(order))).body.result;
	if (decision) await gateway.approver.decide(approval_id, decision);
	return refund(order, { approval_id });
}
const statusOf = async ({ approval_id }) =>
	(await gateway.agent.get(`/v1/approvals/${approval_id}`)).body.status;
async function run(action) {
	const { status, error } = (await gateway.agent.execute(action)).body;
	return error?.code ?? status;
}

beforeAll(async () => {
	api = await startServer();
	gateway = await startGateway({
		approvals: { expire_after: '10m' },
		services: { custom_api: { apis: { billing: { base_url: api.url } } } },
	});
	stale = await ask('stale', 'approve');
	gateway.clock.advance(6 * MINUTE);
	spared = await ask('spared', 'approve');
	unused = await ask('unused', 'approve');
	waiting = await ask('waiting');
	// Down meanwhile, so that the first expiry is not yet written down when the pause begins.
	await gateway.stop('SIGKILL');
	gateway.clock.advance(6 * MINUTE);
	await gateway.cli('pause');
	await gateway.start();
	gateway.clock.advance(60 * MINUTE);
});
afterAll(() => Promise.all([gateway?.close(), api.close()]));

describe('during a pause that outlasts an approval', () => {
	test('its record says approved, with no outcome', async () => {
		const { body } = await gateway.agent.get(`/v1/approvals/${spared.approval_id}`);
		expect(body).toMatchObject({ status: 'approved', outcome: null });
	});

	test.each([
		['approved', () => [unused, spared]],
		['expired', () => [waiting, stale]],
	])('the list of what is %s agrees with the records', async (status, expected) => {
		const { data } = (await gateway.approver.get(`/v1/approvals?status=${status}`)).body;
		expect(data.map((approval) => [approval.id, approval.status])).toEqual(
			expected().map(({ approval_id }) => [approval_id, status]),
		);
	});

	test('the inbox does not call it expired', async () => {
		const person = await signIn(gateway, 'ana');
		const pageOf = async ({ approval_id }) =>
			(await person.get(`/inbox/approvals/${approval_id}`)).html;
		expect(await pageOf(stale)).toMatch(/expired/i);
		expect(await pageOf(spared)).not.toMatch(/expired/i);
	});

	test('MCP does not call it expired', async () => {
		async function check({ approval_id }) {
			const params = { name: 'check_approval', arguments: { approval_id } };
			const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
			return JSON.parse((await gateway.agent.post('/mcp', call)).body.result.content[0].text);
		}
		expect((await check(stale)).status).toBe('expired');
		expect((await check(spared)).status).not.toBe('expired');
	});

	test('running it is refused for the pause, whether or not the request names it', async () => {
		expect(await run(spared)).toBe('GATEWAY_PAUSED');
		expect(await run(refund('spared'))).toBe('GATEWAY_PAUSED');
	});

	test('one that had expired before the pause stays expired', async () => {
		expect([await statusOf(stale), await run(stale)]).toEqual(['expired', 'APPROVAL_EXPIRED']);
	});
});

describe('after that pause', () => {
	beforeAll(() => gateway.cli('resume'));

	test('only what was shown as approved runs', async () => {
		expect([await run(spared), await run(stale), await run(waiting)]).toEqual([
			'completed',
			'APPROVAL_EXPIRED',
			'APPROVAL_EXPIRED',
		]);
		expect(api.requests.map(({ body }) => body.order)).toEqual(['spared']);
	});

	test('an approval has the time left that it had before', async () => {
		gateway.clock.advance(3 * MINUTE);
		expect(await statusOf(unused)).toBe('approved');
		gateway.clock.advance(MINUTE);
		expect(await statusOf(unused)).toBe('expired');
	});
});
