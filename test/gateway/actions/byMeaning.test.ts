import { randomUUID } from 'node:crypto';
import { createTask } from '../../support/actions';
import { clientFor, replicaOf, rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { INVOICE_ONCE, useBank } from '../support/bank';
import { tally } from '../support/shop';

const bank = useBank();
const DAY = 86_400_000;
const codeOf = ({ status, error }) => error?.code ?? status;
const useRule = (more) => bank.usePolicy({ repeats: [{ ...INVOICE_ONCE, ...more }] });

describe('with fields named', () => {
	beforeAll(() => useRule());

	test.each([
		[{ description: 'Second reminder', amount: 7 }, 'BLOCKED_ACTION'],
		...['inv 1001', ' INV1001 ', 'inv_10.01', 'ＩＮＶ－１００１', 'INV-١٠٠١', 'INV\u200b-1001'].map(
			(invoice) => [{ invoice }, 'BLOCKED_ACTION'],
		),
		...['1001', 1001, 'Invoice no. 1001', 'INV-001001', 'INV-2027-1001', 'INV-1001/2', '1,001'].map(
			(invoice) => [{ invoice }, 'APPROVAL_REQUIRED'],
		),
		...[undefined, '', ' - ', 'N/A'].map((invoice) => [{ invoice }, 'APPROVAL_REQUIRED']),
		...['INV-1002', 'INV-11001', 'INV-100'].map((invoice) => [{ invoice }, 'completed']),
	])('after INV-1001, %j gives %s', async (change, code) => {
		expect(codeOf(await bank.pay())).toBe('completed');
		expect(codeOf(await bank.pay(change))).toBe(code);
		expect(bank.paid()).toHaveLength(code === 'completed' ? 2 : 1);
	});

	test.each([
		['MÜLLER & SÖHNE GmbH.', 'BLOCKED_ACTION'],
		['Mueller and Soehne', 'APPROVAL_REQUIRED'],
		['Muller', 'APPROVAL_REQUIRED'],
		['Müller & Söhne Ltd', 'APPROVAL_REQUIRED'],
		['Meier GmbH', 'completed'],
	])('the same invoice from %s gives %s', async (supplier, code) => {
		const invoice = `R${++bank.serial}`;
		await bank.pay({ supplier: 'Müller & Söhne GmbH', invoice });
		expect(codeOf(await bank.pay({ supplier, invoice }))).toBe(code);
	});

	test('numbers that share a year are not alike, and the shorter may come first', async () => {
		const codes = [];
		for (const invoice of ['2027-001', '2027-002', '77', 'INV-2027-77'])
			codes.push(codeOf(await bank.pay({ invoice })));
		expect(codes).toEqual(['completed', 'completed', 'completed', 'APPROVAL_REQUIRED']);
	});

	test('the agent is told when it was paid, and the first result', async () => {
		const first = await bank.pay({}, { idempotency_key: bank.supplier });
		const day = new Date(first.executed_at).toLocaleDateString('en-GB', {
			dateStyle: 'long',
			timeZone: 'UTC',
		});
		const refusals = [
			await bank.pay({ invoice: 'inv 1001' }),
			await bank.pay({ amount: 1 }, { idempotency_key: bank.supplier }),
		];
		for (const { error } of refusals) {
			expect(error.message).toContain(`already carried out on ${day}`);
			expect(error.message).not.toMatch(/own key/);
			expect(error.details.first_result).toEqual(first);
		}
	});

	test('it holds across keys and contexts', async () => {
		await bank.pay({}, { context: { mail: 1 } });
		const other = await bank.gateway.client('other', 'agent');
		expect(codeOf(await bank.pay({}, { context: { mail: 2 } }, other))).toBe('BLOCKED_ACTION');
	});

	test('of 200 spellings at once on two replicas, one is paid', async () => {
		const replica = replicaOf(bank.gateway);
		await replica.start();
		const clients = [bank.agent, clientFor(replica, bank.agent.key)];
		const spellings = ['INV-2027-1001', 'inv 2027 1001', '1001'];
		const results = await Promise.all(
			Array.from({ length: 200 }, (_, n) =>
				bank.pay({ invoice: spellings[n % 3], description: `${n}` }, {}, clients[n % 2]),
			),
		).finally(() => replica.stop('SIGKILL'));
		expect([tally(results).completed, bank.paid().length]).toEqual([1, 1]);
	});

	test('what waits counts, until it is rejected or edited into another', async () => {
		const id = await bank.ask();
		expect((await bank.pay({ invoice: 'inv1001' })).error.message).toContain('already waiting');
		await bank.approver.decide(id, 'reject');
		const second = await bank.ask({ amount: 5 });
		await bank.approve(second, { data: bank.action({ invoice: 'INV-9' }).data });
		expect(codeOf(await bank.pay({ invoice: 'inv 9' }))).toBe('BLOCKED_ACTION');
		expect(codeOf(await bank.pay({ amount: 6 }))).toBe('completed');
	});

	test('a near match runs once a person has said so, but an edit into the same does not', async () => {
		await bank.pay();
		const [near, edited] = [await bank.ask({ invoice: '1001' }), await bank.ask({ invoice: 'X' })];
		expect((await bank.approve(near)).status).toBe('completed');
		expect(codeOf(await bank.approve(edited, { data: bank.action().data }))).toBe('BLOCKED_ACTION');
		expect(bank.paid()).toHaveLength(2);
	});

	test('a failure can be tried again, and a doubt cannot', async () => {
		bank.api.respond = () => ({ status: 400, body: {} });
		await bank.pay();
		bank.api.respond = () => 'drop';
		expect((await bank.pay()).status).toBe('unknown');
		expect((await bank.pay({ invoice: 'inv1001' })).error.message).toContain('may already');
	});
});

test("a replay for another context comes only after the rules, and also reaches another key's MCP call", async () => {
	const rules = [
		{ name: 'own', route: 'bank.pay', when: 'has(context.stranger)', effect: 'block' },
	];
	await bank.usePolicy({ rules, repeats: [{ ...INVOICE_ONCE, effect: 'replay' }] });
	await bank.approve(await bank.ask());
	expect(codeOf(await bank.pay({}, { context: { stranger: true } }))).toBe('BLOCKED_ACTION');
	const params = { name: 'bank_pay', arguments: bank.action({ invoice: 'inv 1001' }).data };
	const other = await bank.gateway.client('mcp', 'agent');
	const { body } = await other.post('/mcp', {
		jsonrpc: '2.0',
		id: 1,
		method: 'tools/call',
		params,
	});
	expect(JSON.parse(body.result.content[0].text)).toMatchObject({
		status: 'completed',
		note: expect.stringMatching(/already done on \d+ \w+/),
	});
	expect(bank.paid()).toHaveLength(1);
});

test("a request's own fields know the past, and never show another key's result", async () => {
	await bank.usePolicy({});
	await bank.pay({ reference: 'A 1' });
	const own = { on_repeat: 'replay', repeat_same: ['reference'], repeat_within: 'Forever' };
	expect(await bank.pay({ reference: 'a-1', amount: 2 }, own)).toMatchObject({ replayed: true });
	const { error } = await bank.pay(
		{ reference: 'a1' },
		own,
		await bank.gateway.client('nosy', 'agent'),
	);
	expect([error.code, error.details.first_result]).toEqual(['ALREADY_DONE', undefined]);
	expect(codeOf(await bank.pay({}, { repeat_same: ['facts.x'] }))).toBe('VALIDATION_ERROR');
});

test('another environment has repeats of its own', async () => {
	await useRule({ route: 'tasks.create', same: ['title'] });
	const staging = await bank.gateway.client('bot', 'agent', '--environment', 'staging');
	const codes = [];
	for (const client of [bank.agent, staging, staging])
		codes.push(codeOf((await client.execute(createTask('Once'))).body));
	expect(codes).toEqual(['completed', 'completed', 'BLOCKED_ACTION']);
});

test('12.50 is the same as 12.5, and 125 is not taken for it', async () => {
	await useRule({ same: 'supplier, amount' });
	await bank.pay({ amount: 12.5 });
	expect(codeOf(await bank.pay({ amount: '12.50' }))).toBe('BLOCKED_ACTION');
	expect(codeOf(await bank.pay({ amount: 125 }))).toBe('APPROVAL_REQUIRED');
});

describe('with no fields named', () => {
	beforeAll(() => useRule({ same: undefined, within: '1h' }));

	test.each([
		[{ reason: ' Broken ' }, 'BLOCKED_ACTION'],
		[{ reason: 'It broke' }, 'APPROVAL_REQUIRED'],
		[{ reason: undefined, Memo: 'x' }, 'APPROVAL_REQUIRED'],
		[{ reason: 'broken', amount: '100.00' }, 'APPROVAL_REQUIRED'],
		[{ reason: 'broken', amount: 101 }, 'completed'],
	])('after the reason "broken", %j gives %s', async (change, code) => {
		await bank.pay({ reason: 'broken' });
		expect(codeOf(await bank.pay(change))).toBe(code);
	});

	test('with no amount, another remark is another action', async () => {
		await bank.pay({ amount: undefined, note: 'one' });
		expect(codeOf(await bank.pay({ amount: undefined, note: 'two' }))).toBe('completed');
	});

	test('a plan whose steps differ only in a remark runs whole, on one yes to that warning', async () => {
		const steps = [];
		for (const [position, description] of ['Chair', 'Table', 'Lamp'].entries()) {
			const batch = { key: bank.supplier, kind: 'plan', position };
			const step = { ...bank.action({ description }), on_approval: 'execute', batch };
			steps.push((await bank.agent.post('/v1/approvals', step)).body.result);
		}
		expect(steps[1].message).toContain('nearly the same data is already waiting');
		await bank.agent.post(`/v1/batches/${bank.supplier}/close`, {
			steps: 3,
		});
		expect((await bank.approve(steps[2].approval_id)).status).toBe('completed');
		expect(bank.paid()).toHaveLength(3);
	});

	test('spellings that wait share one approval', async () => {
		const ids = await Promise.all(['a', 'A', ' a', 'A '].map((reason) => bank.ask({ reason })));
		expect(new Set(ids).size).toBe(1);
	});
});

test('a new rule knows what is on record, and forever outlives it with only a hash', async () => {
	await bank.usePolicy({});
	const reference = randomUUID();
	await bank.pay({ reference });
	await useRule({ same: ['reference'] });
	expect(codeOf(await bank.pay({ reference: reference.toUpperCase() }))).toBe('BLOCKED_ACTION');
	await bank.gateway.stop();
	await bank.gateway.start();
	const isOnRecord = () => JSON.stringify(rowsOf(bank.gateway, 'executions')).includes(reference);
	await until(() => (bank.gateway.clock.advance(40 * DAY), !isOnRecord()));
	expect(JSON.stringify(rowsOf(bank.gateway, 'repeat_keys'))).not.toContain(reference);
	expect((await bank.pay({ reference })).error.message).toMatch(/already carried out on \d+ \w+/);
	await useRule({ same: ['reference'], within: '1d' });
	expect(codeOf(await bank.pay({ reference }))).toBe('completed');
});
