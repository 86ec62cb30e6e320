import { useGateway } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect } from './support';

const world = useGateway();

describeInChromium("a guard's request", () => {
	test('shows what the tool will do, and can be edited', async () => {
		const does = {
			node: 'Refund (httpRequestTool)',
			method: 'POST',
			url: 'https://shop.example/<b>refunds',
			'body.amount': '‹amount›',
		};
		const call = {
			action: 'Refund',
			target_service: 'n8n_tool',
			operation: 'Refund',
			data: { amount: 180 },
			tool: { version: '1', does },
			facts: { order: { total: 200 } },
		};
		await world.agent.post('/v1/reservations', call);
		const browser = await launchChromium();
		const page = await browserFor(browser, world.gateway, 'ana');
		await page.open('');
		expect(await page.shown()).toMatch(
			/Refund[^]*no rule allows this call\.\s+Expires[^]*What the tool will do[^]*<b>refunds[^]*total\s+200/,
		);
		expect(await inspect(page, 'guarded')).toEqual([]);
		await page.getByRole('link', { name: 'Edit' }).click();
		await page.field('amount').fill('120');
		await page.push('Approve as edited');
		await browser.close();
		expect(
			(await world.agent.post('/v1/reservations', { ...call, data: { amount: 120 } })).body.status,
		).toBe('valid');
	});
});
