import { randomUUID } from 'node:crypto';
import { clientFor, replicaOf } from '../../support/gateway';
import { ON_POSTGRES } from '../../support/store';
import { until } from '../../support/until';
import { ORDER, SMALL, tally, useShop } from '../support/shop';

const shop = useShop();
const route = 'billing.refund';
const keyed = (action) => ({ ...action, idempotency_key: randomUUID() });
const amounts = () => shop.paid().map(({ amount }) => amount);
const idOf = async (action, more) => (await shop.ask(keyed(action), more)).result.approval_id;
const record = async (id) => (await shop.agent.get(`/v1/approvals/${id}`)).body;
const settled = (id) =>
	until(async () => {
		const now = await record(id);
		return (now.outcome || now.status === 'pending') && now;
	});

describe('an action that was put to a person', () => {
	beforeEach(() => shop.usePolicy({ rules: [SMALL] }));
	const cutTo2 = async (action) =>
		shop.approver.decide(await idOf(action), 'approve', { data: { ...action.data, amount: 2 } });

	test.each([200, 400])('is answered by that request, after HTTP %i too', async (status) => {
		const action = shop.refund(14);
		await cutTo2(action);
		shop.api.respond = () => ({ status, body: {} });
		const first = await shop.run(keyed(action));
		expect(await shop.run(keyed(action))).toMatchObject({ status: first.status, replayed: true });
		const asking = await shop.run(keyed({ ...action, on_approval: 'execute' }));
		expect(asking).toMatchObject({
			status: 'approval_pending',
			result: { rule: 'repeat: approval' },
		});
		expect(amounts()).toEqual([2]);
	});

	test("does not answer another customer's", async () => {
		const action = shop.refund(180);
		await shop.approver.decide(await idOf(action), 'reject', { comment: 'Known fraud' });
		const other = await shop.run({ ...action, context: { customer: 'another' } });
		expect(other).toMatchObject({ status: 'approval_required', result: {} });
		expect(JSON.stringify(other)).not.toMatch(/fraud|apr_/);
	});

	test('says that a second, equal request is a repeat, and a retry is not', async () => {
		const action = keyed(shop.refund(180, { on_approval: 'execute', on_repeat: 'approve' }));
		const replies = [await shop.run(action), await shop.run(keyed(action)), await shop.run(action)];
		expect(replies.map(({ replayed }) => replayed)).toEqual([undefined, true, undefined]);
	});
});

test('a write with no key is caught when it comes again, and a read is not', async () => {
	await shop.usePolicy({ rules: [SMALL] });
	const action = shop.refund();
	const read = { action: 'get', target_service: 'shop', operation: 'get_person', data: { id: 1 } };
	shop.records['/people/1'] = {};
	const twenty = (one) => Promise.all(Array.from({ length: 20 }, () => shop.run(one)));
	expect(tally(await twenty(action))).toEqual({ completed: 1, APPROVAL_REQUIRED: 19 });
	expect(tally(await twenty(read))).toEqual({ completed: 20 });
	expect((await shop.run(keyed(action))).status).toBe('completed');
});

describe('a review that follows policy', () => {
	const review = (action) =>
		shop.ask(keyed(action), { on_approval: 'report', review: 'unless_allowed' });
	const useRepeats = (effect) => shop.usePolicy({ rules: [SMALL], repeats: [{ route, effect }] });

	test.each([
		['block', 'BLOCKED_ACTION'],
		['replay', 'ALREADY_DONE'],
		['approve', 'approval_pending'],
	])('lets one of ten equal calls through under %s', async (effect, others) => {
		await useRepeats(effect);
		const action = shop.refund();
		expect(tally(await Promise.all(Array.from({ length: 10 }, () => review(action))))).toEqual({
			completed: 1,
			[others]: 9,
		});
	});

	test.each([
		['block', 403],
		['approve', 200],
	])('lets one of two that waited together through under %s', async (effect, status) => {
		await useRepeats(effect);
		const action = shop.refund(180);
		const [first, second] = [await review(action), await review(action)].map(
			({ result }) => result.approval_id,
		);
		await shop.approver.decide(first, 'approve');
		expect((await shop.approver.decide(second, 'approve')).status).toBe(status);
		expect(await record(second)).toMatchObject({ status: 'pending', outcome: null });
	});
});

describe('refunds of one order', () => {
	const left = {
		name: 'left',
		route,
		effect: 'block',
		when: 'data.amount > facts.order.total - facts.order.refunded',
	};
	/** Refunds with reasons of their own, at a shop that books each a moment after it arrives. */
	async function refunds(count, amount) {
		await shop.usePolicy({ lookups: { order: ORDER }, rules: [SMALL, left] });
		const action = shop.refund(amount);
		const order = Object.assign(shop.orderOf(action), { refunded: 0 });
		shop.api.respond = async (request) => {
			if (request.method === 'POST') {
				await new Promise((resolve) => setTimeout(resolve, 20));
				order.refunded += request.body.amount;
			}
			return shop.serve(request);
		};
		return Array.from({ length: count }, (_, item) => ({
			...action,
			data: { ...action.data, item },
		}));
	}

	test('that are approved together pay its total once', async () => {
		const ids = [];
		for (const action of await refunds(3, 200))
			ids.push(await idOf(action, { on_approval: 'execute' }));
		await shop.gateway.cli('pause');
		for (const id of ids) await shop.approver.decide(id, 'approve');
		await shop.gateway.cli('resume');
		expect(tally(await Promise.all(ids.map(shop.outcomeOf)))).toEqual({
			completed: 1,
			BLOCKED_ACTION: 2,
		});
		expect(amounts()).toEqual([200]);
	});

	test('that arrive together take turns, with one lookup each', async () => {
		const results = await Promise.all((await refunds(30, 50)).map(shop.run));
		expect(tally(results)).toEqual({ completed: 4, BLOCKED_ACTION: 26 });
		expect(shop.api.requests).toHaveLength(34);
	});

	(ON_POSTGRES ? test : test.skip)('take turns across two replicas', async () => {
		const actions = await refunds(30, 50);
		const replica = replicaOf(shop.gateway);
		await replica.start();
		const agents = [shop.agent, clientFor(replica, shop.agent.key)];
		const replies = await Promise.all(
			actions.map((action, index) => agents[index % 2].execute(action)),
		).finally(() => replica.stop());
		expect(tally(replies.map(({ body }) => body))).toEqual({ completed: 4, BLOCKED_ACTION: 26 });
	});
});

describe('a limit', () => {
	const useLimit = (more) =>
		shop.usePolicy({
			limits: [{ name: 'weekly', route, per: '7d', by: 'context.customer', ...more }],
		});

	test('that asks is lifted only by an approval that mentioned it', async () => {
		await useLimit({ count: 2, when_exceeded: 'approve', message: 'Two a week.' });
		const ids = [];
		for (let index = 0; index < 5; index++)
			ids.push(await idOf(shop.refund(180), { on_approval: 'execute' }));
		const ends = [];
		for (const id of ids)
			ends.push((await shop.approver.decide(id, 'approve')) && (await settled(id)));
		expect(ends.slice(2)).toMatchObject(
			Array(3).fill({ status: 'pending', message: 'Two a week.', approved_by: [] }),
		);
		expect(amounts()).toHaveLength(2);

		await shop.approver.decide(ids[2], 'approve');
		expect((await shop.outcomeOf(ids[2])).status).toBe('completed');
		const rows = (await shop.agent.get(`/v1/activity?q=${ids[3]}`)).body.data;
		expect(rows).toMatchObject([{ status: 'pending', decided_by: [] }]);
	});

	test('that asks puts an approval back when its requester comes to spend it', async () => {
		await useLimit({ count: 1, when_exceeded: 'approve' });
		const actions = [shop.refund(180), shop.refund(180)];
		const ids = [await idOf(actions[0]), await idOf(actions[1])];
		for (const id of ids) await shop.approver.decide(id, 'approve');
		await shop.run(actions[0]);
		expect(await shop.run(actions[1])).toMatchObject({
			status: 'approval_required',
			result: { approval_id: ids[1] },
		});
		await shop.approver.decide(ids[1], 'approve');
		expect((await shop.run(actions[1])).status).toBe('completed');
	});

	test('refuses an edit that does not fit, and the request still waits', async () => {
		await useLimit({ sum: { of: 'data.amount', max: 200 } });
		const action = shop.refund(180);
		const id = await idOf(action, { on_approval: 'execute' });
		const { body } = await shop.approver.decide(id, 'approve', {
			data: { ...action.data, amount: 250 },
		});
		expect(body.error.code).toBe('LIMIT_EXCEEDED');
		await shop.approver.decide(id, 'approve');
		expect((await shop.outcomeOf(id)).status).toBe('completed');
		expect(amounts()).toEqual([180]);
	});
});
