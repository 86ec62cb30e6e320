import { setTimeout as sleep } from 'node:timers/promises';
import { actionOn } from '../../support/actions';
import { replicaOf, startGateway } from '../../support/gateway';
import { startMailbox } from '../../support/mailbox';
import { closedUrl, startServer } from '../../support/server';
import { rowsOf } from '../../support/store';
import { until } from '../../support/until';

const NAMES = ['limited', 'slow', 'quick', 'busy', 'held', 'kept', 'lost', 'flow', 'n8n'];
const servers = {};
let gateway, mailbox;

beforeAll(async () => {
	for (const name of NAMES) servers[name] = await startServer();
	const apis = Object.fromEntries(NAMES.map((name) => [name, { base_url: servers[name].url }]));
	apis.slow.timeout = '2s';
	apis.down = { base_url: await closedUrl() };
	const routes = Object.fromEntries(
		Object.keys(apis).map((api) => [`${api}.pay`, { api, method: 'POST', path: '/pay' }]),
	);
	mailbox = await startMailbox();
	const approvals = { expire_after: '1h' };
	gateway = await startGateway({
		approvals,
		services: { email: mailbox.settings, custom_api: { apis, routes } },
	});
});
afterAll(() =>
	Promise.all([
		gateway.close(),
		mailbox.close(),
		...Object.values(servers).map((one) => one.close()),
	]),
);

let count = 0;
const approve = (api, more) => approveAction(actionOn(`${api}.pay`, { n: count++ }), more);
async function approveAction(action, more = { on_approval: 'execute' }) {
	const { approval_id } = (await gateway.agent.post('/v1/approvals', { ...action, ...more })).body
		.result;
	await gateway.approver.decide(approval_id, 'approve');
	return { id: approval_id, action: { ...action, approval_id } };
}
const read = async ({ id }) => (await gateway.agent.get(`/v1/approvals/${id}`)).body;
const outcomeOf = (approval) => until(async () => (await read(approval)).outcome);
const notTaken = (approval) => until(async () => (await read(approval)).not_taken);
const throttled = (seconds) => ({ status: 429, headers: { 'retry-after': seconds }, body: {} });

/** They are approved during a pause, so that all become due at the same moment. */
async function approveBatch(api, size) {
	await gateway.cli('pause');
	const batch = await Promise.all(Array.from({ length: size }, () => approve(api)));
	await gateway.cli('resume');
	return batch;
}

async function expectAllDoneOnce(batch, paid) {
	for (const approval of batch) expect((await outcomeOf(approval)).status).toBe('completed');
	expect(paid.toSorted()).toEqual(batch.map(({ action }) => action.data.n).toSorted());
}

test('two replicas pay 200 once each at an API that takes 10 calls at a time', async () => {
	const [paid, times] = [[], []];
	// A second of the API lasts a fifth of one here.
	servers.limited.respond = ({ body }) => {
		if (times.at(-10) > Date.now() - 200) return throttled('0.2');
		times.push(Date.now());
		paid.push(body.n);
		return { body: {} };
	};
	const replica = replicaOf(gateway);
	await replica.start();
	try {
		await expectAllDoneOnce(await approveBatch('limited', 200), paid);
	} finally {
		await replica.stop('SIGKILL');
	}
	expect(servers.limited.requests.length).toBeLessThan(300);
}, 120_000);

test('200 at an API that works on one call at a time all end clearly', async () => {
	const paid = [];
	let queue = Promise.resolve();
	servers.slow.respond = async ({ body }) => {
		await (queue = queue.then(() => sleep(40)));
		paid.push(body.n);
		return { body: {} };
	};
	await expectAllDoneOnce(await approveBatch('slow', 200), paid);
}, 120_000);

test('an API that keeps up gets more and more at once', async () => {
	const paid = [];
	let [open, most] = [0, 0];
	servers.quick.respond = async ({ body }) => {
		most = Math.max(most, ++open);
		await sleep(600);
		open--;
		paid.push(body.n);
		return { body: {} };
	};
	await expectAllDoneOnce(await approveBatch('quick', 30), paid);
	expect(most).toBeGreaterThan(6);
});

test('a throttled action waits out Retry-After and a crash, and only then wakes its workflow', async () => {
	servers.busy.respond = () => throttled('600');
	const callback_url = `${servers.n8n.url}/resume`;
	await gateway.agent.post('/v1/subscriptions', {
		url: `${servers.n8n.url}/events`,
		events: ['execution.finished'],
	});
	const approval = await approve('busy', { on_approval: 'execute', callback_url });
	expect((await notTaken(approval)).message).toContain('429');
	// Others are not held up, and by then a second try would have come.
	expect((await outcomeOf(await approve('quick'))).status).toBe('completed');
	const heard = () => servers.n8n.requests.filter(({ body }) => body?.data?.route !== 'quick.pay');
	expect([servers.busy.requests.length, heard(), (await read(approval)).outcome]).toEqual([
		1,
		[],
		null,
	]);
	expect((await gateway.agent.execute(approval.action)).body).toMatchObject({
		status: 'unknown',
		error: { code: 'REQUEST_IN_PROGRESS' },
	});

	await gateway.stop('SIGKILL');
	servers.busy.respond = () => ({ body: {} });
	servers.busy.requests.length = 0;
	gateway.clock.advance(601_000);
	await gateway.start();
	expect((await outcomeOf(approval)).status).toBe('completed');
	await until(() => heard().length === 2);
	expect(servers.busy.requests).toHaveLength(1);
	expect(
		heard()
			.map(({ body }) => body?.data?.status ?? 'woken')
			.sort(),
	).toEqual(['completed', 'woken']);
});

test('a caller that runs its own approval can send it again after throttling, and once only', async () => {
	const { action } = await approve('kept', {});
	servers.kept.respond = () => throttled('3600');
	expect((await gateway.agent.execute(action)).body).toMatchObject({
		status: 'failed',
		error: { message: expect.stringContaining('approval still holds') },
	});
	servers.kept.respond = () => ({ body: {} });
	for (let sent = 0; sent < 2; sent++)
		expect((await gateway.agent.execute(action)).body.status).toBe('completed');
	expect(servers.kept.requests).toHaveLength(2);
});

test.each([
	[{ status: 422, body: {} }, 'failed'],
	[{ status: 503, body: {} }, 'unknown'],
	['drop', 'unknown'],
])('after %j it is %s, and does not go again', async (reply, status) => {
	Object.assign(servers.lost, { requests: [], respond: () => reply });
	expect((await outcomeOf(await approve('lost'))).status).toBe(status);
	expect(servers.lost.requests).toHaveLength(1);
});

test('a mail that the server puts off, and a call to an n8n that is starting, go again', async () => {
	const worker = await gateway.client('worker', 'worker');
	await worker.post('/v1/claims', { url: servers.flow.url, routes: ['orders.ship'] });
	mailbox.onRecipient = () => 451;
	servers.flow.respond = () => ({ body: 'n8n is starting up. Please wait' });
	const both = [
		await approveAction(actionOn('email.send', { to: 'ana@example.com', body: 'Hello' })),
		await approveAction(actionOn('orders.ship')),
	];
	for (const approval of both) await notTaken(approval);
	mailbox.onRecipient = () => undefined;
	servers.flow.respond = () => ({ body: [{ shipped: true }] });
	for (const approval of both) expect((await outcomeOf(approval)).status).toBe('completed');
	expect(mailbox.mails).toHaveLength(1);
});

test('it is tried until its approval expires, and not afterwards', async () => {
	servers.held.respond = () => throttled('7200');
	const both = [await approve('down'), await approve('held')];
	for (const approval of both) await notTaken(approval);
	servers.held.respond = () => ({ body: {} });
	gateway.clock.advance(3_601_000);
	for (const approval of both)
		expect(await outcomeOf(approval)).toMatchObject({
			status: 'failed',
			error: { code: 'SERVICE_ERROR' },
		});
	expect(servers.held.requests).toHaveLength(1);
	await until(() =>
		rowsOf(gateway, 'activity').some(
			(row) => row.approval_id === both[1].id && row.status === 'failed',
		),
	);
});
