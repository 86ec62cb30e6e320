import { browserFor, inspect } from '../inbox/support';
import { launchChromium } from '../support/chromium';
import { picked } from '../support/panel';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { ended } from './support/approvals';
import { deploy, hermesCredentials, n8n } from './support/n8n';
import { hermes } from './support/workflow';

let shop, gateway, browser, credentials;
beforeAll(async () => {
	[shop, browser] = await Promise.all([
		startServer(({ path }) => ({ body: { sku: path.split('/').pop(), price: 9 } })),
		launchChromium(),
	]);
	const routes = {
		'shop.get_product': { api: 'shop', method: 'GET', path: '/products/{sku}' },
		'shop.set_price': { api: 'shop', method: 'POST', path: '/prices' },
	};
	gateway = await startGateway({
		services: { custom_api: { apis: { shop: { base_url: shop.url } }, routes } },
		policy: {
			lookups: {
				product: { for: 'shop.set_price', route: 'shop.get_product', data: { sku: 'data.sku' } },
			},
		},
	});
	credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
});
afterAll(() => Promise.all([gateway.close(), shop.close(), browser.close()]));

async function start(review, items) {
	const parameters = {
		...picked('shop.set_price', { sku: '={{ $json.sku }}', price: '={{ $json.price }}' }),
		approvalOptions: { review, title: 'Nightly prices' },
	};
	return (await deploy([hermes(credentials, parameters)])).run(items);
}

test.each([
	['phone', 390],
	['desktop', 1280],
])(
	'on a %s, a batch of 200 with three fixes and ten rejections takes under 25 clicks',
	async (device, width) => {
		const items = Array.from({ length: 200 }, (_, n) => ({ sku: `${device}-${n}`, price: 10 + n }));
		const { id } = await start('batch', items);
		const page = await browserFor(browser, gateway, 'ana', { viewport: { width, height: 800 } });
		let clicks = 0;
		const click = (target) => (clicks++, target.click());
		const row = (n) => page.locator('tbody').nth(n);

		await click(page.getByText('Nightly prices'));
		expect(await row(0).innerText()).toMatch(/10\s+on record: 9/);
		const [fixed, rejected] = [
			[1, 80, 199],
			[2, 3, 20, 40, 60, 100, 120, 140, 160, 180],
		];
		for (const n of fixed) {
			await click(row(n).getByText('Edit'));
			await click(page.field('price'));
			await page.field('price').fill('5');
			if (n === 1 && device === 'phone')
				await page.screenshot({ path: 'test-results/inbox/batch-editing.png' });
			await click(page.getByRole('button', { name: 'Approve as edited' }));
		}
		for (const n of rejected) await click(row(n).getByText('Reject'));
		await page.evaluate('scrollTo(0, 0)');
		if (device === 'phone') expect(await inspect(page, 'batch')).toEqual([]);
		await click(page.getByRole('button', { name: 'Approve the remaining 187' }));
		expect(clicks).toBeLessThan(25);

		const [{ data }] = (await ended(n8n, id)).runData.Hermes;
		expect(
			data.main[0].map(({ json, pairedItem }) => [
				pairedItem.item,
				json.status,
				json.result.approval?.data,
			]),
		).toEqual(
			items.map((item, n) =>
				rejected.includes(n)
					? [n, 'rejected', undefined]
					: [n, 'completed', fixed.includes(n) ? { ...item, price: 5 } : item],
			),
		);
		expect(shop.requests.filter(({ body }) => body?.sku.startsWith(device))).toHaveLength(190);
	},
);

test('a plan is approved with one press, and the workflow gets each result', async () => {
	const { id } = await start('plan', [
		{ sku: 'first', price: 1 },
		{ sku: 'second', price: 2 },
	]);
	const page = await browserFor(browser, gateway, 'ana');
	await page.getByText('Nightly prices').click();
	expect(await inspect(page, 'plan')).toEqual([]);
	await page.push('Approve the plan');
	expect((await ended(n8n, id)).output('Hermes')).toMatchObject([
		{ status: 'completed' },
		{ status: 'completed' },
	]);
	await until(async () => (await page.reload(), await page.shown()).includes('2 done'));
});
