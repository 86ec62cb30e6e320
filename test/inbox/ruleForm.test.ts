import { ORDER, useShop } from '../gateway/support/shop';
import { sendEmail } from '../support/actions';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect, invite } from './support';

describeInChromium('with the form alone', () => {
	const shop = useShop();
	let browser, page;
	beforeAll(async () => {
		await shop.usePolicy({ lookups: { order: ORDER } });
		browser = await launchChromium();
		const link = shop.gateway.url + (await invite(shop.gateway, 'Boss', '--admin'));
		page = await browserFor(browser, shop.gateway, '', { link });
	});
	afterAll(() => browser?.close());

	const offered = (label) =>
		page.field(label).evaluate(({ list }) => [...list.options].map(({ value }) => value));
	async function start(name, route, then) {
		await page.open('/rules');
		await page.getByRole('link', { name: 'Add a rule' }).click();
		await page.field('Name').fill(name);
		await page.field('Route').fill(route);
		await page.field('Then').selectOption(then);
		await page.push('List its fields');
	}
	async function fillRow(number, field, operator, value) {
		await page.field(`Field ${number}`).fill(field);
		await page.field(`Operator ${number}`).selectOption({ label: operator });
		await page.field(`Value ${number}`).fill(value);
	}
	const edit = (name) =>
		page.locator('.entries li', { hasText: name }).getByRole('link', { name: 'Edit' }).click();
	async function save(sentence) {
		await page.push('See what would change');
		expect(await page.shown('strong')).toBe(sentence);
		await page.push('Save it');
	}

	test('never email outside our domain, and then its edit', async () => {
		const isBlocked = async (data) =>
			(await shop.run(sendEmail({ data: { to: 'ana@ours.example', ...data } }))).error?.code ===
			'BLOCKED_ACTION';
		await start('Only colleagues', 'gmail.send', 'Block');
		expect(await offered('Field 1')).toEqual(expect.arrayContaining(['recipients', 'to', 'cc']));
		await fillRow(1, 'recipients', 'does not end with', '@ours.example');
		await save('Block gmail.send when recipients does not end with “@ours.example”.');
		const tried = async () => [
			await isBlocked({}),
			await isBlocked({ to: 'x@partner.example' }),
			await isBlocked({ bcc: 'x@theirs.example' }),
			await isBlocked({ to: 'x@theirs.example, ana@ours.example' }),
		];
		expect(await tried()).toEqual([false, true, true, true]);

		await edit('Only colleagues');
		await page.push('Add a condition');
		await fillRow(2, 'recipients', 'does not end with', '@partner.example');
		await save(
			'Block gmail.send when recipients does not end with “@ours.example” and recipients does not end with “@partner.example”.',
		);
		expect(await tried()).toEqual([false, false, true, true]);
	});

	test("refund only the customer's own order, up to 50, and then its edit", async () => {
		const statuses = async () => {
			const strangers = shop.refund(20, { context: { customer: 'eve' } });
			const results = await Promise.all(
				[shop.refund(50), shop.refund(80), strangers].map(shop.run),
			);
			return results.map(({ status }) => status);
		};
		await shop.run(shop.refund(20));
		await start('Own small refunds', 'billing.refund', 'Allow');
		expect(await offered('Route')).toContain('billing.refund');
		expect(await offered('Field 1')).toEqual(
			expect.arrayContaining(['amount', 'order_id', 'facts.order.customer']),
		);
		expect(await offered('Value 1')).toContain('context.customer');
		await fillRow(1, 'facts.order.customer', 'is', 'context.customer');
		await page.push('Add a condition');
		await fillRow(2, 'note', 'is', 'a slip');
		await page.push('Add a condition');
		await fillRow(3, 'Amount', 'is at most', '50,00');
		await page.push('Remove condition 2');
		await page.field('Value 2').press('Enter');
		expect(await page.shown('[role=alert]')).toContain('Did you mean “amount”?');
		expect(await inspect(page, 'rule-question')).toEqual([]);
		await page.field('Field 2').fill('amount');
		await save(
			'Allow billing.refund when the looked-up order.customer is the context’s customer and amount is at most 50.',
		);
		expect(await statuses()).toEqual(['completed', 'approval_required', 'approval_required']);

		await edit('Own small refunds');
		await page.field('Value 2').fill('100');
		await page.field('Value 2').press('Enter');
		expect(await page.shown()).toMatch(
			/Until now[^]*at most 50[^]*1 that would now wait for a person would run alone/,
		);
		expect(await inspect(page, 'rule-edit')).toEqual([]);
		await page.push('Save it');
		expect(await inspect(page, 'rules-edited')).toEqual([]);
		expect(await statuses()).toEqual(['completed', 'completed', 'approval_required']);
		await page.push('Undo');
		expect(await statuses()).toEqual(['completed', 'approval_required', 'approval_required']);
	});

	test('a new limit that is kept by a fact counts what ran before it', async () => {
		expect((await shop.run(shop.refund(30))).status).toBe('completed');
		await page.open('/rules/new?kind=limit&name=Daily&route=billing.refund&per=1d&of=amount');
		await page.field('Of at most').fill('50,00');
		await page.field('Kept for each value of (optional)').fill('facts.order.customer');
		expect(await inspect(page, 'limit-form')).toEqual([]);
		await save(
			'Limit billing.refund to a total amount of 50 in 1 day, for each value of the looked-up order.customer. Beyond that, block.',
		);
		expect((await shop.run(shop.refund(21))).error.code).toBe('LIMIT_EXCEEDED');
		expect((await shop.run(shop.refund(20))).status).toBe('completed');
	});
});
