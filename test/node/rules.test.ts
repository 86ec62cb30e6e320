import { createTask, sendEmail } from '../support/actions';
import { outputOf, runInEngine, useApi, verdictOf } from '../support/node';
import { rows, rule, rules } from '../support/panel';

const api = useApi();
const refund = (data, more) => ({
	action: 'refund',
	target_service: 'billing',
	operation: 'refund',
	data,
	...more,
});

async function judged(given, items, { advancedOptions, credential, ...more } = {}) {
	const parameters = {
		operation: 'validateAction',
		...rules(...given),
		advancedOptions: { localOnly: true, ...advancedOptions },
		...more,
	};
	const nodes = [{ parameters, onError: 'continueRegularOutput' }];
	return outputOf(await runInEngine({ nodes, items, credential }));
}
const verdicts = async (...args) => (await judged(...args)).map(verdictOf);

test('with no server, a refund of 20 passes and one of 180 is held, with the message', async () => {
	const over = rule(
		'billing.refund',
		'ask',
		[['amount', 'isMoreThan', '50']],
		'Over 50 needs a person.',
	);
	expect(await judged([over], [refund({ amount: 20 }), refund({ amount: 180 })])).toMatchObject([
		{ status: 'valid' },
		{
			status: 'approval_required',
			error: { details: { rule: 'rule 1: billing.refund', message: 'Over 50 needs a person.' } },
		},
	]);
});

// [condition, the field's value, its answer]. With no answer, Block applies and Allow does not.
test.each([
	[['isMoreThan', '50'], 50, false],
	[['isMoreThan', '50'], 50.01, true],
	[['isAtLeast', ' 50 '], 50, true],
	[['isLessThan', '50'], 50, false],
	[['isAtMost', '50'], 50, true],
	[['isMoreThan', '50'], '180', true],
	[['isAtMost', '50'], '20.00', true],
	[['isAtMost', '50'], '1,200', undefined],
	[['isAtMost', '50'], '50.0000000000000000001', undefined],
	[['isAtMost', '50'], -500, undefined],
	[['isAtMost', '-5'], -500, true],
	[['isAtMost', '={{ 0.3 - 0.1 }}'], 0.2, true],
	[['is', '19.90'], '19.9', true],
	[['is', '1200'], '1,200', undefined],
	[['is', '7'], '007', undefined],
	[['is', '12345678901234567890'], '12345678901234567891', false],
	[['is', 'Özdemir'], 'O\u0308ZDEMİR', true],
	[['is', 'Straße'], 'STRASSE', true],
	[['is', 'ΟΔΟΣ'], 'οδος', true],
	[['endsWith', '--force'], 'git push git@example.com:shop --force', true],
	[['startsWith', '/admin'], '/orders/../admin/users', undefined],
	[['startsWith', '/notes/'], '/notes/../orders', undefined],
	[['startsWith', '/notes/'], '/notes/7', true],
	[['endsWith', '@rival.example'], '["b\\u0040rival.example"]', true],
	[['endsWith', '@müller.example'], 'b@xn--mller-kva.example', true],
	[['endsWith', '@example.com'], 'Silva, Ana <a@example.com>; b@example.com', true],
	[['endsWith', 'ours.example'], 'a@yours.example', undefined],
	[['endsWith', '@example.com'], 'a@example.com(x).other.test', false],
	[['is', 'a@example.com'], 'bob, a@example.com', undefined],
	[['isOneOf', 'a@example.com, b@example.com'], 'B@example.com, a@example.com', true],
	[['isAtMost', '50'], null, undefined],
	[['isAtMost', '50'], undefined, undefined],
	[['isAtMost', '50'], { value: 1 }, undefined],
	[['isAtMost', '50'], [], undefined],
	[['isAtMost', '50'], [10, 20], true],
	[['isAtMost', '50'], [10, 90], undefined],
	[['is', 'EUR'], ' e\u200bur', true],
	[['is', 'EUR'], 'USD', false],
	[['is', 'EUR'], 5, undefined],
	[['isNot', 'EUR'], 'USD', true],
	[['isNot', 'EUR'], undefined, undefined],
	[['is', '50'], 50, true],
	[['is', '50'], '5e1', undefined],
	[['is', 'true'], true, true],
	[['is', 'true'], false, false],
	[['is', 'true'], 'yes', undefined],
	[['isOneOf', 'a, B'], 'b', true],
	[['isNotOneOf', '1,2'], 3, true],
	[['contains', 'a.c'], 'abc', false],
	[['doesNotContain', 'gift'], 'A GIFT card', false],
	[['startsWith', 'A-'], 'a-17', true],
	[['endsWith', '@example.com'], 'Ana <Ana@Example.com>', true],
	[['endsWith', '@example.com'], 'a@other.test, b@example.com', undefined],
	[['endsWith', '@example.com'], ['a@example.com', 'b@example.com'], true],
	[['doesNotEndWith', '@example.com'], 'a@example.com.other.test', true],
	[['isEmpty'], undefined, true],
	[['isEmpty'], ' ', true],
	[['isNotEmpty'], 0, true],
])('%j on %j is %s', async (condition, value, answer) => {
	const under = (effect) =>
		verdicts([rule('billing.*', effect, [['x', ...condition]])], [refund({ x: value })]);
	expect(await under('block')).toEqual([answer === false ? 'valid' : 'BLOCKED_ACTION']);
	expect(await under('allow')).toEqual([answer === true ? 'valid' : 'APPROVAL_REQUIRED']);
});

test('a field can be nested, in a list, or written with data. in front', async () => {
	const dear = [rule('billing.refund', 'block', [['data.lines.price', 'isMoreThan', '9']])];
	const items = [[{ price: 1 }], [{ price: 1 }, { price: 10 }], [{ price: 1 }, {}]].map((lines) =>
		refund({ lines }),
	);
	expect(await verdicts(dear, items)).toEqual(['valid', 'BLOCKED_ACTION', 'BLOCKED_ACTION']);
});

test("a condition can use Context, which an agent's own context does not change", async () => {
	const own = [rule('billing.refund', 'block', [['customer', 'isNot', { context: 'customer' }]])];
	const items = [
		{ ...refund({ customer: 'c1' }), who: 'c1' },
		{ ...refund({ customer: 'c2' }, { context: { customer: 'c2' } }), who: 'c1' },
		refund({ customer: 'c1' }),
	];
	const context = rows({ customer: '={{ $json.who }}' });
	expect(await verdicts(own, items, { context })).toEqual([
		'valid',
		'BLOCKED_ACTION',
		'BLOCKED_ACTION',
	]);
});

test.each([
	[['allow', 'ask'], 'APPROVAL_REQUIRED'],
	[['allow', 'ask', 'block'], 'BLOCKED_ACTION'],
	[['allow'], 'valid'],
	[[], 'APPROVAL_REQUIRED'],
])('of %j on a sensitive route the strictest wins', async (effects, verdict) => {
	expect(
		await verdicts(
			effects.map((effect) => rule('gmail.send', effect)),
			[sendEmail()],
		),
	).toEqual([verdict]);
});

test("Allow lifts neither the action's own flags, nor the block list, nor the credential's mode", async () => {
	const all = [rule('*', 'allow')];
	const flagged = [sendEmail({ requires_approval: true }), sendEmail({ safety_level: 'high' })];
	expect(await verdicts(all, flagged)).toEqual(['APPROVAL_REQUIRED', 'APPROVAL_REQUIRED']);
	expect(
		await verdicts(all, [sendEmail()], { advancedOptions: { blockedActions: 'gmail.*' } }),
	).toEqual(['BLOCKED_ACTION']);
	for (const [approvalMode, verdict] of [
		['always_require_approval', 'APPROVAL_REQUIRED'],
		['allow_safe_actions_only', 'UNSAFE_ACTION'],
	])
		expect(await verdicts(all, [sendEmail()], { credential: { approvalMode } })).toEqual([verdict]);
});

test('Ask a Person holds in Full Auto too, and no label makes a rule allow', async () => {
	const credential = { approvalMode: 'full_auto_mode' };
	expect(await verdicts([rule('tasks.*', 'ask')], [createTask()], { credential })).toEqual([
		'APPROVAL_REQUIRED',
	]);
	expect(
		await verdicts([rule('tasks.create', 'allow')], [sendEmail({ action: 'tasks.create' })]),
	).toEqual(['APPROVAL_REQUIRED']);
});

test.each([
	[rule('', 'ask'), 'In rule 1, no Route is chosen.'],
	[rule('tasks.*', 'ask', [['', 'is', 'a']]), 'has no Field'],
	[rule('tasks.*', 'ask', [['n', 'isMoreThan', '1,000']]), 'needs a plain number'],
	[rule('tasks.*', 'ask', [['n', 'is', '']]), 'nothing to compare with'],
	[rule('tasks.*', 'ask', [['n', 'is', "={{ $fromAI('n') }}"]]), '$fromAI'],
	[rule('task.create', 'block'), 'Did you mean "tasks.create"?'],
])('a rule that cannot be used stops every action: %#', async (faulty, words) => {
	expect(await judged([faulty], [createTask()])).toMatchObject([
		{
			status: 'failed',
			error: { code: 'INVALID_POLICY', message: expect.stringContaining(words) },
		},
	]);
});

test.each([
	[{ blockedActions: 'tasks' }, 'tasks.*'],
	[{ sensitiveActions: 'task.create' }, 'tasks.create'],
	[{ allowedActions: 'task.*' }, 'tasks.*'],
	[{ schemas: '{"create_tasks": {"required": ["due"]}}' }, 'create_task'],
])('%j is a slip for %s, and nothing is sent', async (advancedOptions, meant) => {
	api.answerAll();
	const { error } = await api.result({ advancedOptions }, createTask());
	expect(error.message).toContain(`Did you mean "${meant}"?`);
	expect(api.requests.map(({ path }) => path)).toEqual(['/v1/capabilities']);
});

test('an entry that is like no known route gives a warning, and one in Extra Services none', async () => {
	const advancedOptions = { blockedActions: 'wipe_everything, task.purge', extraServices: 'task' };
	expect(await judged([], [createTask()], { advancedOptions })).toMatchObject([
		{
			status: 'valid',
			warnings: ['Blocked Actions has "wipe_everything", which matches no known route.'],
		},
	]);
});

test('rules hold for an action in a Raw Request', async () => {
	const raw = {
		operation: 'rawRequest',
		httpMethod: 'POST',
		endpoint: '/v1/actions/execute',
		requestBody: JSON.stringify(createTask()),
	};
	const result = await api.result({ ...raw, ...rules(rule('tasks.*', 'block')) }, {});
	expect(verdictOf(result)).toBe('BLOCKED_ACTION');
});

test('an imported rule with an effect that does not exist lets nothing through', async () => {
	const unreadable = rule('billing.refund', 'deny', [['amount', 'isMoreThan', '50']]);
	expect(await judged([unreadable], [refund({ amount: 180 })])).toMatchObject([
		{ success: false, error: { code: 'INVALID_POLICY' } },
	]);
});

test('a block on those outside two domains lets a mail to one of each pass', async () => {
	const outside = ['@ours.example', '@partner.example'].map((end) => [
		'recipients',
		'doesNotEndWith',
		end,
	]);
	const items = ['b@partner.example', 'b@rival.example'].map((cc) =>
		refund({ to: 'a@ours.example', cc }),
	);
	expect(await verdicts([rule('billing.refund', 'block', outside)], items)).toEqual([
		'valid',
		'BLOCKED_ACTION',
	]);
});
