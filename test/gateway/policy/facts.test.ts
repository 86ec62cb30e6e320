import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTask } from '../../support/actions';
import { until } from '../../support/until';
import { useShop, ORDER, OWN_ORDERS, SMALL } from '../support/shop';

const shop = useShop();
const SHIPPED = {
	name: 'shipped',
	route: 'billing.refund',
	when: 'has(facts.order.shipped)',
	effect: 'block',
};
const POLICY = {
	lookups: { order: { ...ORDER, timeout: '400ms' } },
	rules: [OWN_ORDERS, SHIPPED, SMALL],
};
const failLookups = (reply) =>
	(shop.api.respond = (request) => (request.method === 'GET' ? reply : shop.serve(request)));
beforeEach(() => shop.usePolicy(POLICY));

test('facts go to the approver, and never to the agent', async () => {
	const action = shop.refund(180);
	const asked = await shop.ask(action, { on_approval: 'execute' });
	const id = asked.result.approval_id;
	expect((await shop.approver.get(`/v1/approvals/${id}`)).body.facts).toEqual({
		order: shop.orderOf(action),
	});
	await shop.approver.decide(id, 'approve', {
		data: { ...action.data, amount: 120 },
		comment: 'Less shipping',
	});
	const outcome = await shop.outcomeOf(id);
	expect(outcome.result.approval).toEqual({
		id,
		approved_by: ['manager'],
		comment: 'Less shipping',
		edited: true,
		data: { ...action.data, amount: 120 },
	});
	const seen = [
		asked,
		outcome,
		await shop.run({ ...action, context: { customer: 'eve' } }),
		await shop.mcp('check_approval', { approval_id: id }),
	];
	for (const path of ['/v1/approvals', `/v1/approvals/${id}`, '/v1/executions'])
		seen.push((await shop.agent.get(path)).body);
	for (const path of ['dry-run', 'validate'])
		seen.push((await shop.agent.post(`/v1/actions/${path}`, action)).body);
	expect(JSON.stringify(seen)).not.toContain('private-note');
});

test('a route for lookups is closed to agents by every door', async () => {
	const { order_id } = shop.refund().data;
	const direct = {
		action: 'get',
		target_service: 'shop',
		operation: 'get_order',
		data: { order_id },
	};
	const spelt = (path) => ({
		action: 'get',
		target_service: 'custom_api',
		operation: 'request',
		data: { api: 'shop', method: 'get', path },
	});
	for (const action of [
		direct,
		spelt(`/orders/${order_id}`),
		spelt(`x/../ORDERS/${order_id}/?a=1`),
	])
		expect((await shop.run(action)).error.details.rule).toBe('lookup_only');
	expect((await shop.ask(direct)).error.code).toBe('BLOCKED_ACTION');
	expect((await shop.mcp('shop_get_order', { order_id })).error.code).toBe('UNSUPPORTED_OPERATION');
	expect(JSON.stringify((await shop.agent.get('/v1/capabilities')).body)).not.toContain(
		'get_order',
	);
	expect(shop.api.requests).toEqual([]);
});

test.each([false, true])(
	'a fact that changes after the approval stops it (edited: %s)',
	async (isEdited) => {
		const action = shop.refund(180);
		const id = (await shop.ask(action, { on_approval: 'execute' })).result.approval_id;
		await shop.gateway.cli('pause');
		await shop.approver.decide(id, 'approve', isEdited && { data: { ...action.data, amount: 60 } });
		shop.orderOf(action).shipped = true;
		await shop.gateway.cli('resume');
		expect((await shop.outcomeOf(id)).error.details.rule).toBe('shipped');
		expect(shop.paid()).toEqual([]);
	},
);

describe('a review whose facts change before the vote', () => {
	const DISPUTED = { ...SHIPPED, name: 'disputed', when: 'has(facts.order.disputed)' };
	const reviewUnder = async (action, ...rules) => {
		const asking = rules.map((rule) => ({ ...DISPUTED, effect: 'approve', ...rule }));
		await shop.usePolicy({ lookups: { order: ORDER }, rules: asking });
		return (await shop.ask(action, { on_approval: 'report' })).result.approval_id;
	};
	let second;
	beforeAll(async () => {
		second = await shop.gateway.client('second', 'approver');
	});

	test.each([
		['a quorum', [{ quorum: 2 }], false],
		['a quorum for an edit', [{ quorum: 2 }], true],
		[
			'another approver',
			[{ approvers: ['second'] }, { name: 'all', when: 'true', approvers: ['manager'] }],
			false,
		],
	])('waits if they call for %s', async (_, rules, isEdited) => {
		const action = shop.refund(180);
		const id = await reviewUnder(action, ...rules);
		shop.orderOf(action).disputed = true;
		const edit = isEdited && { data: { ...action.data, amount: 60 } };
		expect((await shop.approver.decide(id, 'approve', edit)).body).toMatchObject({
			status: 'pending',
			still_needs: [{ rule: 'disputed', approvals: 1 }],
			facts: { order: { disputed: true } },
		});
		expect((await second.decide(id, 'approve')).body).toMatchObject({
			status: 'approved',
			approved_by: ['manager', 'second'],
		});
	});

	test('keeps its quorum and the facts that were shown if they call for less', async () => {
		const action = shop.refund(180);
		shop.orderOf(action).disputed = true;
		const id = await reviewUnder(action, { quorum: 2 });
		delete shop.orderOf(action).disputed;
		expect((await shop.approver.decide(id, 'approve')).body.status).toBe('pending');
		expect((await second.decide(id, 'approve')).body).toMatchObject({
			status: 'approved',
			facts: { order: { disputed: true } },
		});
	});
});

test("an edit to someone else's order is refused", async () => {
	const id = (await shop.ask(shop.refund(180))).result.approval_id;
	const other = shop.refund(180);
	shop.orderOf(other).customer = 'eve';
	expect(
		(await shop.approver.decide(id, 'approve', { data: other.data })).body.error.details.rule,
	).toBe('own-orders');
});

test('a record that is missing, or cannot be asked for, never allows', async () => {
	const allow = (when) =>
		shop.usePolicy({ lookups: { order: ORDER }, rules: [{ ...SMALL, when }] });
	const refundOf = (order_id) => shop.refund(20, { data: { order_id, amount: 20 } });
	await allow('facts.order.total > 0');
	expect((await shop.run(refundOf('none'))).status).toBe('approval_required');
	await allow('!has(facts.order)');
	expect((await shop.run(refundOf('none'))).status).toBe('completed');
	await shop.usePolicy({
		lookups: { order: { ...ORDER, data: { order_id: 'context.absent' } } },
		rules: [{ ...SMALL, when: '!has(facts.order)' }],
	});
	expect((await shop.run(refundOf('none'))).status).toBe('approval_required');
});

test.each([
	['hang'],
	['drop'],
	[{ status: 500, body: { note: 'private-note' } }],
	[{ status: 403, body: {} }],
	[{ body: '<html>Sign in</html>' }],
])('a lookup that gets %j runs nothing, and spends nothing', async (reply) => {
	const action = shop.refund(180, { idempotency_key: shop.customer });
	const approval_id = (await shop.ask(action)).result.approval_id;
	await shop.approver.decide(approval_id, 'approve');
	failLookups(reply);
	const { status, body } = await shop.agent.execute({ ...action, approval_id });
	expect([status, body.error.code, shop.paid()]).toEqual([503, 'LOOKUP_FAILED', []]);
	expect(JSON.stringify(body)).not.toContain('private-note');
	shop.api.respond = shop.serve;
	expect((await shop.run({ ...action, approval_id })).status).toBe('completed');
	failLookups(reply);
	expect((await shop.run({ ...action, approval_id })).status).toBe('completed');
	expect(shop.paid()).toHaveLength(1);
});

test('an approved action whose lookup hangs holds up no other, and is tried again', async () => {
	await shop.usePolicy({ ...POLICY, lookups: { order: { ...ORDER, timeout: '2s' } } });
	const ids = [];
	for (const action of [shop.refund(180), createTask()])
		ids.push((await shop.ask(action, { on_approval: 'execute' })).result.approval_id);
	failLookups('hang');
	for (const id of ids) expect((await shop.approver.decide(id, 'approve')).status).toBe(200);
	expect((await shop.outcomeOf(ids[1])).status).toBe('completed');
	expect((await shop.agent.get(`/v1/approvals/${ids[0]}`)).body.outcome).toBeNull();
	shop.api.respond = shop.serve;
	expect((await shop.outcomeOf(ids[0])).status).toBe('completed');
	expect(shop.paid()).toHaveLength(1);
});

test('lookups run side by side, and one can use another', async () => {
	const person = (id) => ({ for: 'billing.*', route: 'shop.get_person', data: { id } });
	const when = "facts.owner.vip && facts.boss.vip && now > timestamp('2020-01-01T00:00:00Z')";
	await shop.usePolicy({
		lookups: { order: ORDER, boss: person("'boss'"), owner: person('facts.order.customer') },
		rules: [{ ...SMALL, when }],
	});
	Object.assign(shop.records, {
		'/people/boss': { vip: true },
		[`/people/${encodeURIComponent(shop.customer)}`]: { vip: true },
	});
	// Neither of the first two is answered until both have arrived.
	shop.api.respond = (request) =>
		until(() => shop.api.requests.length >= 2).then(() => shop.serve(request));
	expect((await shop.run(shop.refund())).status).toBe('completed');
});

test('a workflow can answer a lookup', async () => {
	const worker = await shop.gateway.client('worker', 'worker');
	await worker.post('/v1/claims', { url: `${shop.api.url}/workflow`, routes: ['crm2.find'] });
	await shop.usePolicy({
		lookups: {
			person: {
				for: 'billing.refund',
				route: 'crm2.find',
				lookup_only: true,
				data: { email: 'context.customer', most: 1 },
			},
		},
		rules: [{ ...SMALL, when: 'facts.person.vip' }],
	});
	shop.api.respond = () => ({ body: [{ vip: true }] });
	expect((await shop.run(shop.refund())).status).toBe('completed');
	expect(shop.api.requests[0].body.data).toEqual({ email: shop.customer, most: 1 });
	expect(
		(await shop.run({ action: 'find', target_service: 'crm2', operation: 'find' })).error.details
			.rule,
	).toBe('lookup_only');
});

test.each([
	[{ order: { ...ORDER, route: 'billing.refund' } }, 'must be read-only'],
	[
		{ order: { ...ORDER, data: { order_id: 'facts.later.id' } }, later: ORDER },
		'no lookup above it',
	],
	[{ order: { ...ORDER, data: { order_id: 'order 7' } } }, 'not usable CEL'],
])('lookups %j are refused', async (lookups, fault) => {
	expect(await shop.usePolicy({ lookups })).toContain(fault);
});

test('replay, test and check need no lookup', async () => {
	const action = shop.refund(30, { correlation_id: 'replayed' });
	await shop.run(action);
	failLookups('drop');
	await shop.usePolicy({
		...POLICY,
		rules: [
			OWN_ORDERS,
			{ ...SMALL, when: 'facts.order.total < 100 && now.getFullYear() > 2020' },
			{ name: 'typo', route: 'tasks.create', when: 'facts.order.total > 1', effect: 'block' },
		],
	});
	const { changed } = JSON.parse(await shop.gateway.cli('policy', 'replay'));
	expect(changed.filter(({ correlation_id }) => correlation_id === 'replayed')).toMatchObject([
		{ now: { effect: 'approve' } },
	]);

	const known = {
		route: 'billing.refund',
		data: action.data,
		context: { customer: 'a' },
		facts: { order: { customer: 'a', total: 9 } },
	};
	const file = join(shop.gateway.folder, 'cases.yaml');
	writeFileSync(
		file,
		JSON.stringify([
			{ ...known, expect: 'allow' },
			{ ...known, now: '2019-05-01T00:00:00Z', expect: 'approve' },
			{ ...known, facts: {}, expect: 'block' },
		]),
	);
	expect(await shop.gateway.cli('policy', 'test', file)).toContain('3 of 3 passed');
	const report = await shop.gateway.cli('check');
	expect(report).toContain('"typo" uses facts.order, which no lookup gives for tasks.create.');
	expect(report).not.toContain('own-orders');
});
