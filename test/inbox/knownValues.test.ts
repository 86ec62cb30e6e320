import { IBAN, OTHER_IBAN, useBank } from '../gateway/support/bank';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect, invite } from './support';

const bank = useBank();

describeInChromium('repeats and known values, with no YAML', () => {
	let browser, page;
	beforeAll(async () => {
		browser = await launchChromium();
		page = await browserFor(browser, bank.gateway, 'ana', {
			link: bank.gateway.url + (await invite(bank.gateway, 'ana', '--admin')),
		});
	});
	afterAll(() => browser.close());

	async function save(path, fields, choices) {
		await page.open(path);
		for (const [label, value] of Object.entries(fields))
			await page.getByLabel(label, { exact: true }).fill(value);
		for (const [label, value] of Object.entries(choices))
			await page.getByLabel(label, { exact: true }).selectOption({ label: value });
		expect(await inspect(page, `form-${fields.Name}`)).toEqual([]);
		await page.push('See what would change');
		const preview = await page.shown();
		await page.push('Save it');
		return preview;
	}

	test('a rule for repeats knows the past, and a near match stands beside the first', async () => {
		await bank.pay();
		await bank.pay({ invoice: 'inv 1001' });
		const fields = {
			Name: 'once',
			Route: 'bank.pay',
			'The same if these fields match': 'supplier, invoice',
			'Within (12h if empty)': 'Forever',
		};
		expect(await save('/rules/new?kind=repeat', fields, { Then: 'Block' })).toContain(
			'1 that would now run alone would be blocked',
		);
		expect(await page.shown()).toContain(
			'with the same invoice and supplier, however much later, is blocked',
		);
		expect((await bank.pay({ invoice: 'INV1001' })).error.details.rule).toBe('repeat: once');
		await page.open(`/approvals/${await bank.ask({ invoice: '1001' })}`);
		expect(await page.shown()).toMatch(
			/nearly the same[^]*The other one was already[^]*inv 1001[^]*This request/,
		);
		expect(await inspect(page, 'near-match')).toEqual([]);
	});

	test('a changed account is marked, and a forgotten one is new again', async () => {
		const fields = { Name: 'known', Route: 'bank.pay', 'Field 1': 'iban', 'Value 1': 'supplier' };
		await bank.approve(await bank.ask());
		await save('/rules/new', fields, { 'Operator 1': 'is known', Then: 'Allow' });
		expect(await page.shown()).toContain('when iban is known for that supplier');
		for (const invoice of ['2', '3'])
			expect((await bank.pay({ invoice })).status).toBe('completed');
		await page.open(`/approvals/${await bank.ask({ invoice: '4', iban: OTHER_IBAN })}`);
		expect(await page.shown()).toContain(
			`The account “${OTHER_IBAN}” is new for this supplier. This supplier was paid 3 times to another account: “${IBAN}”.`,
		);
		expect(await inspect(page, 'new-account')).toEqual([]);
		await page.open('/rules/known?q=3704+0044');
		expect(await inspect(page, 'known-values')).toEqual([]);
		await page.push(`Forget ${IBAN}`);
		expect(await page.shown()).toContain('No known value fits');
		expect((await bank.pay({ invoice: '5' })).status).toBe('approval_required');
		// A later rule must not learn it from the same approval again.
		await save(
			'/rules/new',
			{ ...fields, Name: 'any', 'Value 1': '' },
			{ 'Operator 1': 'is known', Then: 'Allow' },
		);
		expect((await bank.pay({ invoice: '6' })).status).toBe('approval_required');
	});

	test('a recipient that looks like a known one is marked, whatever the rules', async () => {
		await bank.approve(await bank.ask({ to: 'ana@shop.example' }));
		await page.open(`/approvals/${await bank.ask({ invoice: '2', to: 'ana@sh0p.example' })}`);
		expect(await page.shown()).toContain(
			'is new. It differs from “ana@shop.example”, which was used once.',
		);
	});
});
