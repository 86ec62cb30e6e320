import { createTask, refund } from '../support/actions';
import { rowsOf, startGateway } from '../support/gateway';
import { startMailbox } from '../support/mailbox';
import { outputOf, useApi, verdictOf } from '../support/node';
import { picked } from '../support/panel';
import { startServer } from '../support/server';
import { until } from '../support/until';

const api = useApi();
let gateway, billing, mailbox;
beforeAll(async () => {
	[billing, mailbox] = await Promise.all([startServer(), startMailbox()]);
	gateway = await startGateway({
		services: { custom_api: { apis: { billing: { base_url: billing.url } } } },
		email: { ...mailbox.settings, users: [{ address: 'ana@example.com', approver: 'ana' }] },
		approvals: { notify: { email: true } },
		policy: {
			rules: [
				{ name: 'never', route: 'tasks.create', when: 'data.title == "blocked"', effect: 'block' },
				{
					name: 'free',
					route: 'custom_api.request',
					when: 'data.body.order.startsWith("free")',
					effect: 'allow',
				},
			],
		},
	});
});
beforeEach(() => {
	billing.requests.length = mailbox.mails.length = 0;
	billing.respond = ({ body }) =>
		body.order.endsWith('bad') ? { status: 422, body: {} } : { body: {} };
});
afterAll(() => Promise.all([gateway.close(), billing.close(), mailbox.close()]));

async function results(review, items, more = {}) {
	const credential = {
		baseUrl: gateway.url,
		apiKey: gateway.agent.key,
		approvalMode: 'full_auto_mode',
	};
	return outputOf(
		await api.run({ onApprovalRequired: 'request', approvalOptions: { review }, ...more }, items, {
			credential,
		}),
	);
}
const idOf = ({ result }) => result.approval_id;
const outcomes = (held) =>
	until(async () => {
		const all = await Promise.all(
			held.map(async (one) => (await gateway.agent.get(`/v1/approvals/${idOf(one)}`)).body.outcome),
		);
		return all.every(Boolean) && all.map(verdictOf);
	});
const orders = () => billing.requests.map(({ body }) => body.order);
const stored = (title) =>
	rowsOf(gateway, 'tasks').filter(({ fields }) => fields.includes(title)).length;

test('a batch is one notice, what needs nobody runs at once, and each row is decided by itself', async () => {
	const [first, done, second] = await results('batch', [
		refund('b1'),
		{ output: [createTask('In a batch'), refund('b2')] },
	]);
	expect([done.status, first.result.batch_url]).toEqual(['completed', second.result.batch_url]);
	await until(() => rowsOf(gateway, 'outbox').length === 0);
	expect(mailbox.mails).toMatchObject([{ subject: expect.stringContaining('A batch of 2') }]);
	await gateway.approver.decide(idOf(first), 'reject');
	await gateway.approver.decide(idOf(second), 'approve');
	expect(await outcomes([first, second])).toEqual(['APPROVAL_REJECTED', 'completed']);
});

test('a rejected plan runs no step, not even one that needed nobody', async () => {
	const held = await results('plan', [
		createTask('Before the refund'),
		refund('p1'),
		createTask('After the refund'),
	]);
	await gateway.approver.decide(idOf(held[1]), 'reject');
	expect(await outcomes(held)).toEqual(held.map(() => 'APPROVAL_REJECTED'));
	expect(stored('the refund')).toBe(0);
});

test('an approved plan runs in order, stops at a failure, and cannot be edited or overtaken', async () => {
	const steps = ['o1', 'o2', 'o3 bad', 'o4', 'o5'].map((order) => refund(order));
	const held = await results('plan', steps);
	expect(
		(await gateway.approver.decide(idOf(held[0]), 'approve', { data: refund('other').data }))
			.status,
	).toBe(422);
	await gateway.cli('pause');
	await gateway.approver.decide(idOf(held[4]), 'approve');
	expect((await gateway.agent.execute(steps[3])).body.error.code).toBe('PLAN_STOPPED');
	await gateway.cli('resume');
	expect(await outcomes(held)).toEqual([
		'completed',
		'completed',
		'SERVICE_ERROR',
		'PLAN_STOPPED',
		'PLAN_STOPPED',
	]);
	expect(orders()).toEqual(['o1', 'o2', 'o3 bad']);
});

test('a plan that needs nobody runs at once, and stops in the same way', async () => {
	const all = await results(
		'plan',
		['free 1', 'free bad', 'free 2'].map((order) => refund(order)),
	);
	expect([all.map(verdictOf), orders()]).toEqual([
		['completed', 'SERVICE_ERROR', 'PLAN_STOPPED'],
		['free 1', 'free bad'],
	]);
});

test.each([
	['is blocked', createTask('blocked'), 'BLOCKED_ACTION'],
	[
		'is blocked and asks for approval',
		createTask('blocked', { requires_approval: true }),
		'BLOCKED_ACTION',
	],
	['is faulty', createTask(''), 'VALIDATION_ERROR'],
	['is a twin of another step', refund('twin'), 'ALREADY_WAITING'],
])('if a step %s, nothing runs and nothing waits', async (name, step, code) => {
	const all = await results('plan', [
		createTask(`Early ${name}`),
		refund(code === 'ALREADY_WAITING' ? 'twin' : name),
		step,
	]);
	expect(all.map(verdictOf)).toEqual(['PLAN_STOPPED', 'PLAN_STOPPED', code]);
	expect(all[0].error.message).toContain('item 2');
	expect([
		stored('Early'),
		(await gateway.approver.get('/v1/approvals?status=pending')).body.data,
	]).toEqual([0, []]);
});

test('an item whose expression fails stops the plan', async () => {
	const all = await results(
		'plan',
		[{ n: 0 }, { n: 1 }],
		picked('tasks.create', { title: "={{ $json.n ? $('Missing').item.json.x : 'Lost' }}" }),
	);
	expect([verdictOf(all[0]), stored('Lost')]).toEqual(['PLAN_STOPPED', 0]);
});

test('a plan that is never closed cannot be decided, and expires', async () => {
	const batch = { key: 'left-open', kind: 'plan', position: 0 };
	const { body } = await gateway.agent.post('/v1/approvals', {
		...refund('open'),
		on_approval: 'execute',
		batch,
	});
	expect((await gateway.approver.decide(idOf(body), 'approve')).status).toBe(409);
	gateway.clock.advance(600_000);
	expect(await outcomes([body])).toEqual(['APPROVAL_EXPIRED']);
});
