import { createTask, refund } from '../support/actions';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { ended, startReviewDesk } from './support/approvals';
import { startN8n } from './support/instance';
import { deploy, hermesCredentials, n8n } from './support/n8n';
import { builtIn, hermes } from './support/workflow';

let desk;
afterEach(() => desk.close());

const credentialsFor = (client = n8n, url = desk.gateway.url) =>
	hermesCredentials(url, { apiKey: desk.gateway.agent.key }, client);
const waitingNode = async (more, client, url) =>
	hermes(await credentialsFor(client, url), { onApprovalRequired: 'requestAndWait' }, more);
const lookUp = { ...refund(''), data: { api: 'billing', method: 'GET', path: '/orders' } };
const ITEMS = [refund('A'), lookUp, refund('B'), refund('C')].map((output, ticket) => ({
	ticket,
	output,
}));
const edit = (approval) => ({ data: { ...approval.action.data, body: { order: 'B2' } } });
const assignments = [
	{ id: '1', name: 'ticket', type: 'number', value: "={{ $('Input').item.json.ticket }}" },
];
const paired = builtIn(
	'set',
	3.4,
	{ assignments: { assignments }, includeOtherFields: true },
	{ name: 'Paired' },
);

function expectFourResults(execution) {
	expect(execution.output('Paired')).toMatchObject([
		{ ticket: 0, status: 'completed', result: { body: { refunded: 'A' } } },
		{ ticket: 1, status: 'completed' },
		{ ticket: 2, status: 'completed', result: { body: { refunded: 'B2' } } },
		{ ticket: 3, status: 'rejected', error: { message: expect.stringContaining('Too much') } },
	]);
	expect(desk.orders().sort()).toEqual(['A', 'B2', 'GET']);
}

async function decideOutOfOrder(client, inTheMiddle) {
	const workflow = await deploy([await waitingNode({}, client), paired], client);
	const { id, status } = await workflow.run(ITEMS);
	expect(status).toBe('waiting');
	const [a, b, c] = await desk.pending(3);
	await desk.decide(c, 'reject', { comment: 'Too much' });
	await desk.decide(b, 'approve', edit(b));
	await until(() => desk.orders().includes('B2'));
	await inTheMiddle(id, () => desk.decide(a, 'approve'));
	expectFourResults(await ended(client, id));
}

test('four items decided out of order come out in order, and a forged call approves nothing', async () => {
	desk = await startReviewDesk();
	await decideOutOfOrder(n8n, async (id, approveTheLast) => {
		const [, resumeUrl] = /"(http[^"]*webhook-waiting[^"]*)"/.exec(
			JSON.stringify(desk.stored('waits')),
		);
		const body = JSON.stringify({ approved: true, status: 'completed' });
		const forged = await fetch(resumeUrl, {
			method: 'POST',
			body,
			headers: { 'content-type': 'application/json' },
		});
		expect(forged.status).toBe(202);
		expect((await n8n.execution(id)).status).toBe('waiting');
		expect(desk.orders()).not.toContain('A');
		await approveTheLast();
	});
});

test('the same with both servers restarted, and the last decision made while n8n is down', async () => {
	desk = await startReviewDesk();
	const own = await startN8n();
	await decideOutOfOrder(own.client, async (_, approveTheLast) => {
		await Promise.all([own.stop('SIGKILL'), desk.gateway.stop()]);
		await desk.gateway.start();
		await approveTheLast();
		await own.start();
	}).finally(own.close);
}, 300_000);

test('the same inside Loop Over Items', async () => {
	desk = await startReviewDesk();
	const loop = builtIn('splitInBatches', 3, { batchSize: 1 }, { name: 'Loop' });
	const nodes = [loop, await waitingNode({ after: ['Loop', 1] }), { ...paired, backTo: 'Loop' }];
	const id = await (await deploy(nodes)).start(ITEMS);

	const decisions = {
		A: () => ['approve'],
		B: (b) => ['approve', edit(b)],
		C: () => ['reject', { comment: 'Too much' }],
	};
	for (const [order, decision] of Object.entries(decisions)) {
		const [approval] = await desk.pending(1);
		expect(approval.action.data.body).toEqual({ order });
		await desk.decide(approval, ...decision(approval));
	}
	expectFourResults(await ended(n8n, id));
});

test('a list stays paired, and On Error applies, after a wait', async () => {
	desk = await startReviewDesk();
	const workflow = await deploy([await waitingNode({ onError: 'continueErrorOutput' }), paired]);
	const { id } = await workflow.run([
		{ ticket: 7, output: [refund('A'), createTask(), refund('B')] },
		{ ticket: 8, output: createTask('Another') },
	]);
	const [a, b] = await desk.pending(2);
	await Promise.all([desk.decide(a, 'approve'), desk.decide(b, 'reject')]);

	const execution = await ended(n8n, id);
	expect(execution.output('Paired').map(({ ticket }) => ticket)).toEqual([7, 7, 8]);
	expect(execution.output('Hermes', 1)).toMatchObject([
		{ ticket: 7, details: { status: 'rejected' } },
	]);
});

test('a failure stops the node, before a wait and after one', async () => {
	desk = await startReviewDesk();
	const workflow = await deploy([await waitingNode()]);
	const early = await workflow.run([refund('A'), { output: '{"action": ' }]);
	expect(early).toMatchObject({
		status: 'error',
		error: { message: expect.stringContaining('INVALID_JSON') },
	});
	await desk.decide((await desk.pending(1))[0], 'reject');

	desk.billing.respond = () => ({ status: 400, body: {} });
	const { id } = await workflow.run([refund('B')]);
	await desk.decide((await desk.pending(1))[0], 'approve');
	expect((await ended(n8n, id)).error.message).toContain('SERVICE_ERROR');
});

test('an expired approval gives expired', async () => {
	desk = await startReviewDesk({ approvals: { expire_after: '2s' } });
	const id = await (await deploy([await waitingNode()])).start([refund('A')]);

	const results = (await ended(n8n, id)).output('Hermes');
	expect(results).toMatchObject([
		{ success: false, status: 'expired', error: { code: 'APPROVAL_EXPIRED' } },
	]);
	expect(desk.orders()).toEqual([]);
});

test('a decision made before n8n has gone to sleep still wakes it', async () => {
	desk = await startReviewDesk();
	// Between n8n and the gateway: holds back the answer to a request until the action has run.
	const proxy = await startServer(async ({ method, url, body }) => {
		const reply = await desk.gateway.agent.call(method, url, body);
		if (method === 'POST') {
			await desk.decide({ id: reply.body.result.approval_id }, 'approve');
			await until(() => desk.stored('outbox').some(({ first_tried_at }) => first_tried_at));
		}
		return { status: reply.status, body: reply.body };
	});
	const id = await (await deploy([await waitingNode({}, n8n, proxy.url)])).start([refund('A')]);

	const execution = await ended(n8n, id).finally(proxy.close);
	expect(execution.output('Hermes')).toMatchObject([{ status: 'completed' }]);
	expect(desk.orders()).toEqual(['A']);
});

test('Send and Wait only decides, and gives the action as approved', async () => {
	desk = await startReviewDesk();
	const node = hermes(await credentialsFor(), { resource: 'approval', operation: 'sendAndWait' });
	const { id } = await (await deploy([node])).run([refund('B'), createTask()]);
	const [b, task] = await desk.pending(2);
	await Promise.all([desk.decide(b, 'approve', edit(b)), desk.decide(task, 'reject')]);

	expect((await ended(n8n, id)).output('Hermes')).toMatchObject([
		{ approved: true, result: { approver: 'manager', action: edit(b) } },
		{ approved: false, status: 'rejected', result: { approver: 'manager' } },
	]);
	expect(desk.orders()).toEqual([]);
});

test('of two equal items that share one approval, the second is marked as a repeat', async () => {
	desk = await startReviewDesk();
	const { id } = await (await deploy([await waitingNode()])).run([refund('A'), refund('A')]);
	await desk.decide((await desk.pending(1))[0], 'approve');
	const results = (await ended(n8n, id)).output('Hermes');
	expect(results.map(({ status, replayed }) => [status, replayed])).toEqual([
		['completed', undefined],
		['completed', true],
	]);
	expect(desk.orders()).toEqual(['A']);
});
