import { useBank } from '../gateway/support/bank';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect, invite } from './support';

const bank = useBank();

describeInChromium('the pages that no other test looks at', () => {
	test('fit a phone and a desktop, with no serious fault', async () => {
		const { gateway, agent, approver } = bank;
		const browser = await launchChromium();
		const link = gateway.url + (await invite(gateway, 'ana', '--admin'));
		const page = await browserFor(browser, gateway, 'ana', { link });
		const faults = [];
		const look = async (name, path) => {
			if (path) await page.open(path);
			faults.push(...(await inspect(page, name)).map((fault) => `${name}: ${fault}`));
		};
		const tool = {
			target_service: 'n8n_tool',
			tool: { version: '1' },
			outcome: { status: 'completed' },
		};
		for (const amount of [20, 35, 400])
			await agent.post('/v1/watched-calls', { ...bank.action({ amount }), ...tool });
		await approver.decide(
			(await agent.post('/v1/approvals', bank.action())).body.result.approval_id,
			'approve',
		);
		await look('approved', '/approved');
		await look('audit', '/audit');
		await look('audit-entry', '/audit/2');
		await look('problem', '/nothing');
		await look('tools-seen', '/rules');
		await look('watched', '/activity');
		await page.open(`/approvals/${await bank.ask({ invoice: '2' })}`);
		await page.push('Approve');
		await look('receipt');
		await page.open('/people');
		await page.getByText('Change', { exact: true }).first().click();
		await page.push('New link');
		await look('new-link');
		await page.context().clearCookies();
		await look('signed-out', '/activity');
		await browser.close();
		expect(faults).toEqual([]);
	});
});
