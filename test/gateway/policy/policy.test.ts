import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configFor, MANUAL_CASES, MANUAL_POLICY, refundOf, ruling } from '../../support/policy';
import { task } from '../support/fixture';
import { usePoliced } from '../support/policed';

const world = usePoliced();
const whatsapp = {
	action: 'hi',
	target_service: 'WhatsApp',
	operation: 'send',
	data: { to: '+15550100' },
};
const rule = (name, effect, when) => ({ name, route: 'billing.*', effect, when });
const file = (name, text) => {
	writeFileSync(join(world.gateway.folder, name), text);
	return name;
};

test.each([
	[refundOf(50), 'completed small-refunds'],
	[refundOf(50.01), 'APPROVAL_REQUIRED catalog: billing.refund'],
	[refundOf(5001), 'APPROVAL_REQUIRED big-refunds'],
	[refundOf('40,00'), 'APPROVAL_REQUIRED big-refunds'],
	[refundOf('40'), 'completed small-refunds'],
	[refundOf(undefined), 'APPROVAL_REQUIRED big-refunds'],
	[refundOf(5, { requires_approval: true }), 'APPROVAL_REQUIRED requires_approval'],
	[refundOf(5, { safety_level: 'high' }), 'APPROVAL_REQUIRED safety_level: high'],
	[refundOf(5, { dry_run: true }), 'dry_run small-refunds'],
	[whatsapp, 'BLOCKED_ACTION no-whatsapp'],
])("the manual's policy: %j gives %s", async (action, expected) => {
	expect(await world.run(action)).toBe(expected);
	expect(world.api.requests).toHaveLength(expected.startsWith('completed') ? 1 : 0);
});

test.each([
	['data.amount != 0', 40, '0'],
	['!(data.amount in [0, 1])', 40, '1'],
	['!(data.amount in ["all"])', 'half', ['all']],
	['data.amount * 2 <= 100', 50, 51],
	['data.amount', true, 'true'],
])('"%s" allows %j and not %j', async (when, fits, slips) => {
	await world.usePolicy({ default: 'block', rules: [rule('ok', 'allow', when)] });
	expect([await world.run(refundOf(fits)), await world.run(refundOf(slips))]).toEqual([
		'completed ok',
		'BLOCKED_ACTION default',
	]);
});

test('the strictest rule wins in any order, also over an earlier approval', async () => {
	const action = refundOf(7);
	await world.gateway.approver.decide(await world.ask(action), 'approve');
	const rules = [
		rule('yes', 'allow'),
		rule('ask', 'approve'),
		rule('no', 'block', 'data.amount == 7'),
	];
	for (const order of [rules, rules.toReversed()]) {
		await world.usePolicy({ rules: order });
		expect([await world.run(action), await world.run(refundOf(8))]).toEqual([
			'BLOCKED_ACTION no',
			'APPROVAL_REQUIRED ask',
		]);
	}
});

test("the environment is the key's, and a header that names another is refused", async () => {
	await world.usePolicy({
		rules: [
			{
				...rule('trial', 'allow', 'environment == "staging" && requester == "tester"'),
				route: 'tasks.create',
			},
		],
	});
	const staging = await world.gateway.client('tester', 'agent', '--environment', 'staging');
	const plain = await world.gateway.client('tester', 'agent');
	const code = async (client, name) =>
		(await client.execute(task(), { 'x-hermes-environment': name })).body.error?.code;

	expect(await code(staging, 'staging')).toBeUndefined();
	expect(await code(staging, 'production')).toBe('ENVIRONMENT_MISMATCH');
	expect(await code(plain, 'staging')).toBe('APPROVAL_REQUIRED');
});

test('no field but the route and data loosens a decision', async () => {
	await world.usePolicy(MANUAL_POLICY.split('  limits:')[0]);
	const strictness = ({ status, error }) =>
		status === 'completed' ? 0 : error?.code === 'APPROVAL_REQUIRED' ? 1 : 2;
	const words = fc.constantFrom(
		'approved',
		'not_required',
		'low',
		'false',
		'staging',
		'small-refunds',
		'create_task',
		'tasks.create',
		'',
	);
	const value = fc.oneof(
		words,
		fc.boolean(),
		fc.constant({ amount: 1, approved: true }),
		fc.jsonValue({ maxDepth: 1 }),
	);
	const names =
		'action metadata requires_approval approval_status approval_id safety_level dry_run correlation_id requester environment route rule Data targetService amount on_approval';
	const extras = fc.dictionary(fc.constantFrom(...names.split(' ')), value, { maxKeys: 4 });
	const bases = fc.oneof(
		fc.constantFrom(10, 500, 6000, '10', null).map((amount) => refundOf(amount)),
		fc.constant(whatsapp),
	);
	const routes = fc.constantFrom('execute', 'execute-approved');

	await fc.assert(
		fc.asyncProperty(bases, extras, routes, async (base, more, route) => {
			const plain = strictness((await world.gateway.agent.execute(base)).body);
			const calls = world.api.requests.length;
			const dressed = (await world.gateway.agent.post(`/v1/actions/${route}`, { ...base, ...more }))
				.body;
			if (plain > 0) expect(world.api.requests).toHaveLength(calls);
			// An approval id that covers nothing is refused first, and runs nothing either.
			if (!more.approval_id) expect(strictness(dressed)).toBeGreaterThanOrEqual(plain);
		}),
		{ seed: 11, numRuns: 200 },
	);
});

test.each([
	['effect: allow', 'efect: allow', /line 8: policy.rules.0.efect: unknown key/],
	['quorum: 2', 'quorum: 2\n      quorum: 1', /line 16: Map keys must be unique/],
	['quorum: 2', 'when: data.amount >', /line 15: policy.rules.1.when: is not usable CEL/],
	['quorum: 2', 'when: amount > 5000', /line 15: .*Unknown variable: amount/],
	['isMoreThan', 'isOver', /line 12: .*operator: must be one of is, isNot/],
	['value: 5000', 'value: "5,000"', /line 12: .*needs a plain number/],
	['value: 5000', 'value: 5000, value_of: context.most', /line 12: .*both value and value_of/],
	['quorum: 2', 'quorum: 4', /line 15: .*more than the number of approvers/],
	['"whatsapp.*"', 'send_whatsapp_message', /line 16: .*must be a route/],
	['name: no-whatsapp', 'name: small-refunds', /line 16: .*used twice/],
])('a reload with "%s" as "%s" is refused, and the old config stays', async (from, to, fault) => {
	expect(await world.usePolicy(MANUAL_POLICY.replace(from, to))).toMatch(fault);
	expect(await world.run(whatsapp)).toBe('BLOCKED_ACTION no-whatsapp');
});

test('policy test passes the table in the manual, and fails a wrong one', async () => {
	expect(await world.gateway.cli('policy', 'test', file('cases.yaml', MANUAL_CASES))).toContain(
		'3 of 3 passed',
	);
	const wrong = file('wrong.yaml', MANUAL_CASES.replace('amount: 50', 'amount: 60'));
	await expect(world.gateway.cli('policy', 'test', wrong)).rejects.toMatchObject({
		code: 1,
		stdout: expect.stringMatching(/FAIL case 1.*expected allow by small-refunds/),
	});
});

test('policy replay shows the decisions that another config would change', async () => {
	const other = await world.gateway.client('replayed', 'agent');
	for (const amount of [10, 45, 70])
		await other.execute(refundOf(amount, { correlation_id: `c-${amount}` }));
	const replay = async (policy) => {
		const candidate = file('next.yaml', configFor(world.api, policy));
		return JSON.parse(await world.gateway.cli('policy', 'replay', '--config', candidate)).changed;
	};

	const changed = await replay(
		MANUAL_POLICY.replace('isAtMost, value: 50', 'isMoreThan, value: 20').replace(
			/^ +limits:[^]*/m,
			'',
		),
	);
	const overLimit = await replay(MANUAL_POLICY.replace('count: 100', 'count: 0'));

	expect(overLimit.find(({ correlation_id }) => correlation_id === 'c-45')).toMatchObject({
		was: { effect: 'allow' },
		now: { effect: 'block', rule: 'daily-refunds' },
	});
	expect(changed.filter(({ requester }) => requester === 'replayed')).toMatchObject([
		{ correlation_id: 'c-10', was: { effect: 'allow' }, now: { effect: 'approve' } },
		{
			correlation_id: 'c-70',
			was: { effect: 'approve' },
			now: { effect: 'allow', rule: 'small-refunds' },
		},
	]);
	expect(ruling((await other.execute(refundOf(10))).body)).toBe('completed small-refunds');
});

test("a row's value is taken as it is written, where YAML would make another number of it", async () => {
	const ids = ['+15550100123', '007', '12345678901234567891'];
	await world.usePolicy(`policy:
  rules:
    - name: listed
      route: billing.refund
      conditions: [{ field: to, operator: isOneOf, value: [${ids}] }]
      effect: block`);
	const verdicts = [];
	for (const to of ['+1 555 010 0123', ...ids, '12345678901234567000'])
		verdicts.push((await world.run(refundOf(1, { data: { to } }))).split(' ')[0]);
	expect(verdicts).toEqual([...Array(4).fill('BLOCKED_ACTION'), 'APPROVAL_REQUIRED']);
});
