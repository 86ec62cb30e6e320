import { signIn } from '../../inbox/support';
import { IBAN, OTHER_IBAN, useBank } from '../support/bank';

const bank = useBank();
const allowing = (...conditions) => ({
	rules: [{ name: 'known', route: 'bank.pay', conditions, effect: 'allow' }],
});
const KNOWN_ACCOUNT = allowing(
	{ field: 'iban', operator: 'isKnown', per: 'supplier' },
	{ field: 'amount', operator: 'isAtMost', value: 500 },
);
const invoice = () => `INV-${++bank.serial}`;
const runs = async (data, client) =>
	(await bank.pay({ invoice: invoice(), ...data }, {}, client)).status === 'completed';
const isKnownTo = async (client) =>
	(
		await client.post('/v1/known-values', {
			...bank.action(),
			fields: [{ field: 'iban', per: 'supplier' }],
		})
	).body.result.known['iban per supplier'][0];
const teach = async (data, more) =>
	bank.approve(await bank.ask({ invoice: invoice(), ...data }), more);

test('an account is known for its supplier and environment, however it is spaced', async () => {
	await bank.usePolicy(KNOWN_ACCOUNT);
	expect(await runs()).toBe(false);
	await teach();
	const staging = await bank.gateway.client('bot', 'agent', '--environment', 'staging');
	expect({
		again: await runs(),
		respelt: await runs({ iban: ' de89370400440532013000', supplier: bank.supplier.toLowerCase() }),
		large: await runs({ amount: 501 }),
		changed: await runs({ iban: OTHER_IBAN }),
		both: await runs({ iban: [IBAN, OTHER_IBAN] }),
		otherSupplier: await runs({ supplier: 'Another' }),
		noSupplier: await runs({ supplier: undefined }),
		noAccount: await runs({ iban: undefined }),
		staging: await isKnownTo(staging),
		production: await isKnownTo(bank.agent),
	}).toEqual({
		again: true,
		production: true,
		respelt: true,
		...{ large: false, changed: false, both: false, otherSupplier: false },
		...{ noSupplier: false, noAccount: false, staging: false },
	});
});

test('what ran alone, was rejected, was edited away or failed teaches nothing', async () => {
	await bank.usePolicy({});
	expect(await runs()).toBe(true);
	await bank.usePolicy(KNOWN_ACCOUNT);
	await bank.approver.decide(await bank.ask(), 'reject');
	await teach({}, { data: bank.action({ iban: OTHER_IBAN, invoice: invoice() }).data });
	bank.api.respond = () => ({ status: 400, body: {} });
	expect((await teach()).status).toBe('failed');
	bank.api.respond = () => ({ body: {} });
	expect([await runs(), await runs({ iban: OTHER_IBAN })]).toEqual([false, true]);
});

test('a new rule knows what was approved before it', async () => {
	await bank.usePolicy({});
	await teach({ cost_centre: 'Sales' });
	await bank.usePolicy(allowing({ field: 'data.cost_centre', operator: 'isKnown' }));
	expect([await runs({ cost_centre: 'SALES' }), await runs({ cost_centre: 'IT' })]).toEqual([
		true,
		false,
	]);
});

test.each(['recipients', 'to'])(
	'in %s every character but a capital counts, and so do the copies',
	async (field) => {
		await bank.usePolicy(allowing({ field, operator: 'isKnown' }));
		await teach({ to: 'ana.ross@shop.example' });
		const others = ['anaross@shop.example', 'ana.roß@shop.example', 'ana.ross@shοp.example'];
		expect(await runs({ to: ' Ana.Ross@SHOP.example' })).toBe(true);
		for (const to of others) expect([to, await runs({ to })]).toEqual([to, false]);
		expect(await runs({ to: 'ana.ross@shop.example', bcc: 'eve@evil.example' })).toBe(false);
	},
);

test('a rule that blocks a known value lets a vote on a new one through', async () => {
	const conditions = [{ field: 'iban', operator: 'isKnown', per: 'supplier' }];
	await bank.usePolicy({
		rules: [{ name: 'once', route: 'bank.pay', conditions, effect: 'block' }],
	});
	expect((await teach()).status).toBe('completed');
	expect((await bank.pay()).error.code).toBe('BLOCKED_ACTION');
});

test('a rule that blocks a known value does not lower the quorum for a new one', async () => {
	const conditions = [{ field: 'iban', operator: 'isKnown', per: 'supplier' }];
	await bank.usePolicy({
		rules: [
			{ name: 'once', route: 'bank.pay', conditions, effect: 'block' },
			{ name: 'two', route: 'bank.pay', effect: 'approve', quorum: 2 },
		],
	});
	const review = { ...bank.action(), on_approval: 'report' };
	const id = (await bank.agent.post('/v1/approvals', review)).body.result.approval_id;
	expect((await bank.approver.decide(id, 'approve')).body).toMatchObject({
		status: 'pending',
		still_needs: [{ rule: 'two', approvals: 1 }],
	});
	const second = await bank.gateway.client('second', 'approver');
	expect((await second.decide(id, 'approve')).body.status).toBe('approved');
});

describe('an edit is judged by its own account', () => {
	const conditions = [{ field: 'iban', operator: 'isKnown', per: 'supplier' }];
	const onKnown = { name: 'known', route: 'bank.pay', conditions };
	const edit = (from, iban) =>
		teach({ iban: from }, { data: bank.action({ iban, invoice: invoice() }).data });
	beforeEach(async () => {
		await bank.usePolicy({});
		await teach();
	});

	test('by a rule, at the vote and at the run', async () => {
		const [toKnown, toNew] = [await bank.ask({ iban: OTHER_IBAN }), await bank.ask()];
		await bank.usePolicy({ rules: [{ ...onKnown, effect: 'block' }] });
		const vote = await bank.approver.decide(toKnown, 'approve', { data: bank.action().data });
		expect(vote.body.error.code).toBe('BLOCKED_ACTION');
		const { data } = bank.action({ iban: OTHER_IBAN, invoice: invoice() });
		expect((await bank.approve(toNew, { data })).status).toBe('completed');
	});

	test.each([
		['counts an edit to a known one', OTHER_IBAN, IBAN, 'LIMIT_EXCEEDED'],
		['does not count an edit to a new one', IBAN, OTHER_IBAN, undefined],
	])('by a limit, which %s', async (_, from, to, code) => {
		const limit = { ...onKnown, name: bank.supplier, per: '1d', count: 2, by: 'data.supplier' };
		await bank.usePolicy({ limits: [limit] });
		expect(await runs()).toBe(true);
		expect((await edit(from, to)).status).toBe('completed');
		expect((await bank.pay({ invoice: invoice() })).error?.code).toBe(code);
	});
});

test('a new limit on known values counts only what was known when it ran', async () => {
	await bank.usePolicy({});
	await teach();
	expect([await runs(), await runs({ iban: OTHER_IBAN })]).toEqual([true, true]);
	const admin = await signIn(bank.gateway, 'Boss', '--admin');
	await admin.post('/inbox/rules', {
		...{ kind: 'limit', name: 'Known', route: 'bank.pay', per: '1d', count: '2' },
		...{ field1: 'iban', operator1: 'isKnown', value1: 'supplier' },
		...{ field2: 'supplier', operator2: 'is', value2: bank.supplier },
	});
	expect([await runs(), await runs()]).toEqual([true, false]);
});

test('`is` takes no notice of the spaces in an account number', async () => {
	await bank.usePolicy(allowing({ field: 'iban', operator: 'is', value: IBAN }));
	expect([
		await runs({ iban: 'de8937040044 0532013000' }),
		await runs({ iban: OTHER_IBAN }),
	]).toEqual([true, false]);
});
