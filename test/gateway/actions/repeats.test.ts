import { randomUUID } from 'node:crypto';
import { createTask } from '../../support/actions';
import { useShop, SMALL, tally } from '../support/shop';

const shop = useShop();
const HOUR = 3_600_000;
const useRepeats = (effect, more) =>
	shop.usePolicy({
		rules: [SMALL],
		repeats: [{ route: ['billing.refund', 'shop.*', 'tasks.*'], within: '1h', effect, ...more }],
	});
const fifty = (send) => Promise.all(Array.from({ length: 50 }, (_, index) => send(index)));

describe('a repeat', () => {
	test.each([
		['approve', { completed: 1, APPROVAL_REQUIRED: 49 }],
		['block', { completed: 1, BLOCKED_ACTION: 49 }],
		['replay', expect.objectContaining({ completed: expect.any(Number) })],
	])('under %s, 50 at once pay once', async (effect, counts) => {
		await useRepeats(effect);
		const action = shop.refund();
		expect(
			tally(
				await fifty((index) =>
					shop.run({ ...action, idempotency_key: index % 2 ? randomUUID() : undefined }),
				),
			),
		).toEqual(counts);
		expect(shop.paid()).toHaveLength(1);
	});

	test('50 that ask at once share one approval, which pays once', async () => {
		await useRepeats('approve');
		const action = shop.refund(180);
		const first = (await shop.ask(action)).result.approval_id;
		const asked = await fifty(() =>
			shop.ask(action, { on_approval: 'execute', idempotency_key: randomUUID() }),
		);
		expect(new Set(asked.map(({ result }) => result.approval_id))).toEqual(new Set([first]));
		await shop.approver.decide(first, 'approve');
		expect((await shop.outcomeOf(first)).status).toBe('completed');
		expect(shop.paid()).toHaveLength(1);
	});

	test('runs if a person says so, who is told why', async () => {
		await useRepeats('approve', { message: 'Ask whether they mean a second refund.' });
		const action = shop.refund();
		await shop.run(action);
		const { approval_id, rule, message } = (await shop.ask(action, { on_approval: 'execute' }))
			.result;
		expect([rule, message]).toEqual([
			'repeat: billing.refund',
			expect.stringMatching(/already carried out .* second refund/),
		]);
		await shop.approver.decide(approval_id, 'approve');
		expect((await shop.outcomeOf(approval_id)).status).toBe('completed');
		expect(shop.paid()).toHaveLength(2);
	});

	test('is replayed with a mark, also of an edited action, until its window ends', async () => {
		await useRepeats('replay');
		const action = shop.refund(180);
		const edited = { ...action, data: { amount: 120, order_id: action.data.order_id } };
		const id = (await shop.ask(action, { on_approval: 'execute' })).result.approval_id;
		await shop.approver.decide(id, 'approve', { data: edited.data });
		expect((await shop.outcomeOf(id)).replayed).toBeUndefined();
		const replayed = {
			status: 'completed',
			replayed: true,
			result: { replayed: true, approval: { data: edited.data } },
		};
		expect([
			await shop.run(action),
			await shop.run(edited),
			await shop.ask(action, { on_approval: 'execute' }),
		]).toMatchObject(Array(3).fill(replayed));
		expect((await shop.agent.post('/v1/actions/dry-run', action)).body.result.decision).toBe(
			'replay',
		);
		shop.gateway.clock.advance(HOUR);
		expect((await shop.run(action)).status).toBe('approval_required');
		expect(shop.paid()).toHaveLength(1);
	});

	test('is none with another requester, context or data, after a failure, or as a read', async () => {
		await useRepeats('block');
		const action = shop.refund();
		shop.api.respond = () => ({ status: 400, body: {} });
		expect((await shop.run(action)).status).toBe('failed');
		shop.api.respond = () => ({ body: {} });
		const read = {
			action: 'get',
			target_service: 'shop',
			operation: 'get_person',
			data: { id: 1 },
		};
		const results = [(await (await shop.gateway.client('other', 'agent')).execute(action)).body];
		for (const one of [
			action,
			{ ...action, context: {} },
			{ ...action, data: { ...action.data, amount: 21 } },
			read,
			read,
		])
			results.push(await shop.run(one));
		expect(tally(results)).toEqual({ completed: 6 });
	});

	test('of an unknown is one for ever, and so is another spelling', async () => {
		await useRepeats('block');
		const action = shop.refund();
		shop.api.respond = () => 'drop';
		expect((await shop.run(action)).status).toBe('unknown');
		shop.gateway.clock.advance(48 * HOUR);
		expect((await shop.run(action)).error.message).toContain('may already have been carried out');
		const task = (due) => ({ ...createTask(), data: { title: shop.customer, due } });
		await shop.run(task('2027-03-02T09:00:00+01:00'));
		expect((await shop.run(task('2027-03-02 09:00+01:00'))).error.code).toBe('BLOCKED_ACTION');
	});

	test.each([
		[undefined, { on_repeat: 'approve' }, 'APPROVAL_REQUIRED'],
		[undefined, { onRepeat: ' Block ' }, 'BLOCKED_ACTION'],
		[undefined, { on_repeat: 'block', repeat_within: '5s' }, 'completed'],
		[undefined, { on_repeat: 'block', repeat_within: '1M' }, 'VALIDATION_ERROR'],
		[undefined, { on_repeat: 'run' }, 'VALIDATION_ERROR'],
		['approve', { on_repeat: 'block' }, 'BLOCKED_ACTION'],
		['approve', { on_repeat: 'block', repeat_within: '5s' }, 'APPROVAL_REQUIRED'],
		['block', { on_repeat: 'approve' }, 'BLOCKED_ACTION'],
	])('with %s in the config and %j in the request gives %s', async (effect, asked, verdict) => {
		await (effect ? useRepeats(effect) : shop.usePolicy({ rules: [SMALL] }));
		const action = shop.refund();
		await shop.run(action);
		shop.gateway.clock.advance(6000);
		expect(tally([await shop.run({ ...action, ...asked, idempotency_key: randomUUID() })])).toEqual(
			{ [verdict]: 1 },
		);
	});

	test("over MCP follows the config's rule in place of the default", async () => {
		await useRepeats('approve');
		const { data, context } = shop.refund();
		await shop.mcp('billing_refund', data, context);
		expect((await shop.mcp('billing_refund', data, context)).result.rule).toBe(
			'repeat: billing.refund',
		);
	});
});

describe('a limit by customer', () => {
	const useLimit = (more) =>
		shop.usePolicy({
			rules: [SMALL],
			limits: [
				{
					name: 'per-customer',
					route: 'billing.refund',
					per: '7d',
					count: 2,
					by: 'context.customer',
					message: 'Two a week.',
					...more,
				},
			],
		});

	test.each([
		['block', 'LIMIT_EXCEEDED'],
		['approve', 'APPROVAL_REQUIRED'],
	])('with %s lets 2 of 50 through, however the name is spelt', async (when_exceeded, code) => {
		await useLimit({ when_exceeded });
		const spellings = [
			shop.customer,
			` ${shop.customer.toUpperCase()}`,
			shop.customer.normalize('NFD'),
		];
		const results = await fifty((index) =>
			shop.run(shop.refund(20, { context: { customer: spellings[index % 3] } })),
		);
		expect(tally(results)).toEqual({ completed: 2, [code]: 48 });
		expect(results.find(({ error }) => error).error).toMatchObject({
			message: expect.stringContaining('Two a week.'),
			details: { rule: 'per-customer' },
		});
		expect((await shop.run(shop.refund(20, { context: { customer: randomUUID() } }))).status).toBe(
			'completed',
		);
	});

	test.each([{}, { customer: '' }, { customer: null }, { customer: ['a'] }])(
		'refuses the context %j',
		async (context) => {
			await useLimit({ when_exceeded: 'approve' });
			expect((await shop.run(shop.refund(20, { context }))).error.message).toContain(
				'cannot count',
			);
		},
	);

	test('is lifted for the one action that a person approves', async () => {
		await useLimit({ when_exceeded: 'approve', count: 0 });
		const { approval_id, message } = (await shop.ask(shop.refund(), { on_approval: 'execute' }))
			.result;
		expect(message).toBe('Two a week.');
		await shop.approver.decide(approval_id, 'approve');
		expect((await shop.outcomeOf(approval_id)).result.policy_rule).toBe('per-customer');
		expect((await shop.run(shop.refund())).status).toBe('approval_required');
	});

	test('that blocks asks nobody', async () => {
		await useLimit({ count: 0 });
		expect(tally([await shop.run(shop.refund(180)), await shop.ask(shop.refund(180))])).toEqual({
			LIMIT_EXCEEDED: 2,
		});
	});
});
