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

test('`is` takes no notice of the spaces in an account number', async () => {
	await bank.usePolicy(allowing({ field: 'iban', operator: 'is', value: IBAN }));
	expect([
		await runs({ iban: 'de8937040044 0532013000' }),
		await runs({ iban: OTHER_IBAN }),
	]).toEqual([true, false]);
});
