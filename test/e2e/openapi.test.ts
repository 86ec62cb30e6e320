import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startShop } from '../services/fakes/shop';
import { launchChromium } from '../support/chromium';
import { startGateway } from '../support/gateway';
import { until } from '../support/until';
import { builderAt, openEditor } from './support/browser';
import { startN8n } from './support/instance';
import { hermesCredentials } from './support/n8n';
import { builtIn } from './support/workflow';

// n8n 1 has another editor.
(process.env.N8N_VERSION.startsWith('1.') ? test.skip : test)(
	'a route from an OpenAPI file is picked and filled in, and its refund is approved and made once',
	async () => {
		const folder = mkdtempSync(join(tmpdir(), 'hermes-shop-'));
		const shop = await startShop(folder);
		const [instance, gateway, browser] = await Promise.all([
			startN8n(),
			startGateway({ services: { custom_api: { apis: { shop: shop.settings } } } }),
			launchChromium(),
		]);
		try {
			const n8n = instance.client;
			await hermesCredentials(gateway.url, { apiKey: gateway.agent.key }, n8n);
			const nodes = [
				builtIn('manualTrigger', 1, {}, { id: 'start', name: 'Start', position: [0, 0] }),
			];
			const { id } = await n8n.createWorkflow({ name: 'Refund', connections: {}, nodes });
			const builder = builderAt(await openEditor(browser, n8n, `/workflow/${id}`));
			await builder.byId('canvas-handle-plus').last().click();
			await builder.search('Hermes');
			await builder.press('Execute an action');
			await builder.choose('inputSource', 'Pick a Route');
			await builder.pickRoute('shop.create_refund');
			await builder.fill('order_id', 'A-7');
			await builder.fill('amount', '12');
			await builder.page.waitForTimeout(600);
			await builder.byId('node-execute-button').first().click();

			const request = await until(
				async () => (await gateway.approver.get('/v1/approvals')).body.data[0],
			);
			expect(shop.calls).toEqual([]);
			await gateway.approver.decide(request.id, 'approve');
			await builder.byId('output-panel').getByText('re_1').first().waitFor();
			expect(shop.calls).toMatchObject([{ path: '/v1/orders/A-7/refunds', text: 'amount=12' }]);
		} finally {
			await Promise.all([instance, gateway, browser, shop].map((one) => one.close()));
			rmSync(folder, { recursive: true });
		}
	},
	300_000,
);
