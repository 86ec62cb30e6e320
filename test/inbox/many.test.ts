import { useGateway, write } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect, stored } from './support';

describeInChromium('1,000 waiting requests', () => {
	const world = useGateway();
	const ids = [];
	let browser;
	const bodyOf = (n) => ({
		amount: n,
		customer: n % 200 === 7 ? 'Zoë Müller' : n % 200 === 8 ? '100%_sure' : `customer ${n}`,
	});
	beforeAll(async () => {
		browser = await launchChromium();
		for (let start = 0; start < 1000; start += 50)
			ids.push(
				...(await Promise.all(
					Array.from({ length: 50 }, (_, n) => world.ask(write({ body: bodyOf(start + n) }))),
				)),
			);
	});
	afterAll(() => browser?.close());
	const having = async (status) =>
		(await world.approver.get(`/v1/approvals?status=${status}`)).body.data
			.map(({ action }) => action.data.body.amount)
			.sort((a, b) => a - b);

	test.each([
		['phone', 390, 'zoe MULLER', 7],
		['desktop', 1280, '100%_su', 8],
	])('five are found and approved on a %s', async (_, width, words, first) => {
		const page = await browserFor(browser, world.gateway, 'ana', {
			viewport: { width, height: 800 },
		});
		await page.field('Search any value').fill(words);
		await page.field('Search any value').press('Enter');
		await page.getByText('5 found').waitFor();
		expect(await inspect(page, 'waiting')).toEqual([]);
		await page.push('Select All Matching (5)');
		expect(await inspect(page, 'selection')).toEqual([]);
		await page.push('Approve these 5');
		expect((await having('approved')).filter((amount) => amount % 200 === first)).toHaveLength(5);
		expect(await having('approved')).toHaveLength(first === 7 ? 5 : 10);
	});

	test('without scripts, ticks survive paging, and a decision keeps the place', async () => {
		const page = await browserFor(browser, world.gateway, 'bo', { javaScriptEnabled: false });
		const row = (index) => page.locator('.row').nth(index);
		const ticked = [];
		for (const move of ['Older', 'Older', 'Newer']) {
			ticked.push(await row(2).getAttribute('id'));
			await row(2).getByLabel('Select').check();
			await page.push(move);
		}
		expect([await row(2).getByLabel('Select').isChecked(), await page.shown('.bar')]).toEqual([
			true,
			expect.stringContaining('2 selected on other pages'),
		]);
		await page.push('Reject selected');
		for (const id of ticked) expect((await stored(world, id)).status).toBe('rejected');
		expect(await having('rejected')).toHaveLength(3);

		const next = await row(11).getAttribute('id');
		await row(10).locator('summary').first().click();
		await page.push('Approve');
		expect(page.url()).toMatch(new RegExp(`cursor=.*#${next}$`));
		expect((await page.locator('[role=status]').boundingBox()).y).toBeGreaterThanOrEqual(0);
	});
});
