import { outputOf, runInEngine } from '../../../scripts/lib/engine/run';
import { rowsOf } from '../../support/store';
import { useShop, ORDER, OWN_ORDERS, SMALL } from '../support/shop';

const shop = useShop();
beforeEach(() => shop.usePolicy({ lookups: { order: ORDER }, rules: [OWN_ORDERS, SMALL] }));

test('the context decides, is audited, and is not sent to the service', async () => {
	const action = shop.refund();
	expect((await shop.run(action)).status).toBe('completed');
	expect(JSON.stringify(shop.api.requests)).not.toContain('zo');
	const started = (await rowsOf(shop.gateway, 'audit_entries')).find(
		({ type }) => type === 'execution.started',
	);
	expect(JSON.parse(started.payload)).toMatchObject({
		context: action.context,
		facts: { order: { total: 200 } },
	});
	expect((await shop.run({ ...shop.refund(), context: { customer: 'eve' } })).error).toMatchObject({
		code: 'BLOCKED_ACTION',
		message: expect.stringContaining(OWN_ORDERS.message),
		details: { rule: 'own-orders', message: OWN_ORDERS.message },
	});
});

test.each([
	['data', ({ context, ...action }) => ({ ...action, data: { ...action.data, context } })],
	['metadata', ({ context, ...action }) => ({ ...action, metadata: { context } })],
	['another spelling', ({ context, ...action }) => ({ ...action, Context: context })],
	[
		'facts of its own',
		(action) => ({
			...action,
			context: { customer: 'eve' },
			facts: { order: { customer: 'eve' } },
		}),
	],
])('a context in %s counts for nothing', async (_, forge) => {
	expect((await shop.run(forge(shop.refund()))).error.code).toBe('BLOCKED_ACTION');
});

test.each([
	['ana', 422],
	[['ana'], 422],
	[{ note: 'x'.repeat(66_000) }, 413],
])('context %# is refused', async (context, status) => {
	expect((await shop.agent.execute(shop.refund(20, { context }))).status).toBe(status);
});

test('over MCP it comes from the header alone', async () => {
	const { data, context } = shop.refund();
	for (const args of [
		{ ...data, context },
		{ data, context },
		{ ...data, _meta: { context } },
	])
		expect((await shop.mcp('billing_refund', args)).success).toBe(false);
	expect((await shop.mcp('billing_refund', data, 'ana')).error.code).toBe('BAD_REQUEST');
	expect(shop.paid()).toEqual([]);
	expect(
		(await shop.mcp('billing_refund', data, { ...context, notes: 'x'.repeat(60_000) })).status,
	).toBe('completed');
});

test('an approval is spent only under its own context, and so is a key', async () => {
	const action = shop.refund(180);
	const { approval_id } = (await shop.ask(action)).result;
	await shop.approver.decide(approval_id, 'approve');
	const other = { ...action, context: { ...action.context, channel: 'phone' } };
	expect((await shop.run(other)).status).toBe('approval_required');
	expect((await shop.run({ ...other, approval_id })).error.details.rule).toBe('context: changed');
	expect((await shop.run({ ...action, idempotency_key: approval_id })).status).toBe('completed');
	expect((await shop.run({ ...other, idempotency_key: approval_id })).error.code).toBe(
		'IDEMPOTENCY_KEY_REUSED',
	);
	expect((await shop.run({ ...other, approval_id })).status).toBe('approval_required');
	expect(shop.paid()).toHaveLength(1);
});

describe('the node', () => {
	const rows = (value) => ({ assignments: [{ id: '1', name: 'customer', value, type: 'string' }] });
	async function runNode(parameters, item) {
		const node = {
			parameters: { ...parameters, advancedOptions: { extraServices: 'billing' } },
			onError: 'continueRegularOutput',
		};
		const credential = { baseUrl: shop.gateway.url, apiKey: shop.agent.key };
		return outputOf(await runInEngine({ nodes: [node], items: [item], credential }))[0];
	}
	const raw = (endpoint, body) => [
		{ operation: 'rawRequest', httpMethod: 'POST', endpoint, requestBody: JSON.stringify(body) },
		{},
	];
	const PATHS = {
		'an item': (action) => [{}, action],
		'a reply': (action) => [{}, { output: `Here: ${JSON.stringify(action)}` }],
		'a list': (action) => [{}, { output: [action], context: action.context }],
		'a chained result': (action) => [
			{},
			{ success: true, status: 'valid', result: { proposed_action: action } },
		],
		'Manual JSON': (action) => [
			{ inputSource: 'manualJson', manualJson: JSON.stringify(action) },
			{},
		],
		'a raw request': (action) => raw('/v1/actions/execute', action),
		'a raw request, spelt otherwise': (action) => raw('//v1/actions/execute-approved/', action),
		'a raw request for approval': (action) => raw('/v1/approvals', action),
		'a raw dry run': (action) => raw('/v1/actions/dry-run', action),
		'a raw MCP call': ({ data, context }) =>
			raw('/mcp', {
				jsonrpc: '2.0',
				id: 1,
				method: 'tools/call',
				params: { name: 'billing_refund', arguments: data, context },
			}),
	};

	test.each(Object.keys(PATHS))('drops the context of %s, and sends its own', async (path) => {
		const [parameters, item] = PATHS[path](shop.refund());
		expect((await runNode(parameters, item)).error.code).toBe('BLOCKED_ACTION');
		expect((await runNode({ ...parameters, context: rows('eve') }, item)).error.code).toBe(
			'BLOCKED_ACTION',
		);
		expect((await runNode({ ...parameters, context: rows(shop.customer) }, item)).error).toBeNull();
	});

	test.each(["={{ $fromAI('customer') }}", "={{ 'c' + $fromai('n') }}"])(
		'refuses %s',
		async (value) => {
			expect((await runNode({ context: rows(value) }, shop.refund())).error.code).toBe(
				'INVALID_CONTEXT',
			);
			expect(shop.api.requests).toEqual([]);
		},
	);

	test('passes on why a request waits, and keeps the context out of its proposal', async () => {
		await shop.usePolicy({
			rules: [
				{ name: 'all', route: 'billing.*', effect: 'approve', message: 'A colleague will look.' },
			],
		});
		const { error, result } = await runNode(
			{ onApprovalRequired: 'request', context: rows('ana') },
			shop.refund(),
		);
		expect(error.message).toContain('A colleague will look.');
		expect(result.proposed_action.context).toBeUndefined();
		expect(
			(await shop.approver.get(`/v1/approvals/${result.approval_id}`)).body.action.context,
		).toEqual({ customer: 'ana' });
	});
});
