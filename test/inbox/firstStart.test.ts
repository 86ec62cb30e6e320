import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { task } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { movableClock } from '../support/clock';
import { clientFor } from '../support/gateway';
import { dropDatabase, newDatabase } from '../support/store';
import { until } from '../support/until';
import { browserFor, inspect } from './support';

describeInChromium('from a first start, with no further command', () => {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
	const clock = movableClock(folder);
	let gateway, browser, page, agent;
	const link = (name) => page.getByRole('link', { name, exact: true }).click();
	const order = (number, amount) =>
		task(
			{ title: `Refund ${number}`, order: number, amount },
			{ context: { customer: 'zoe@example.com' } },
		);
	beforeAll(async () => {
		gateway = new GatewayProcess(
			folder,
			{},
			{ HERMES_DATABASE_URL: newDatabase(folder), ...clock.env },
		);
		[browser] = await Promise.all([launchChromium(), gateway.start()]);
	});
	afterAll(async () => {
		await Promise.all([gateway.stop('SIGKILL'), browser.close()]);
		dropDatabase(gateway.env.HERMES_DATABASE_URL);
		rmSync(folder, { recursive: true });
	});

	test('the printed link signs an admin in, and the first page leads to a key that works', async () => {
		const [printed] = await until(() => /http\S+invitations\S+/.exec(gateway.log));
		page = await browserFor(browser, gateway, '', { link: printed });
		expect(await inspect(page, 'first-visit')).toEqual([]);
		await page.push('Make a key for n8n');
		expect(await inspect(page, 'new-key')).toEqual([]);
		agent = clientFor(gateway, await page.shown('.secret'));
		for (const amount of [20, 180])
			expect((await agent.execute(order(`old-${amount}`, amount))).body.status).toBe('completed');
	});

	test('a rule is added after its replay, holds the next action for a new colleague, and is undone', async () => {
		await link('People');
		await page.getByText('Invite someone').click();
		await page.field('Their name').fill('Ana');
		expect(await inspect(page, 'people')).toEqual([]);
		await page.push('Make their link');
		const ana = await browserFor(browser, gateway, '', { link: await page.shown('.secret') });

		await link('Rules');
		await link('Add a rule');
		for (const [label, text] of [
			['Name', 'Large'],
			['Route', 'tasks.create'],
			['Field 1', 'amount'],
			['Value 1', '50'],
		])
			await page.field(label).fill(text);
		await page.field('Operator 1').selectOption('is more than');
		expect(await inspect(page, 'rule-form')).toEqual([]);
		await page.push('See what would change');
		expect(await page.shown()).toMatch(
			/Ask a person about tasks.create when amount is more than 50[^]*1 that would now run alone would wait for a person\s+amount: 180/,
		);
		expect(await inspect(page, 'rule-replay')).toEqual([]);
		await page.push('Save it');
		expect(await inspect(page, 'rules')).toEqual([]);

		const held = { ...order(7781, 120), correlation_id: 'one-execution' };
		expect((await agent.execute(held)).body.status).toBe('approval_required');
		await agent.post('/v1/approvals', { ...held, on_approval: 'execute' });
		await ana.open('');
		await ana.push('Approve');
		await until(
			async () => (await agent.get('/v1/executions?status=completed')).body.data.length === 3,
		);
		await page.push('Undo');
		expect((await agent.execute(order(7782, 120))).body.status).toBe('completed');
	});

	test("among a week of refunds, an order's number gives its approver and payload in two clicks", async () => {
		for (let day = 0; day < 7; day++) {
			clock.advance(86_400_000);
			await Promise.all(
				Array.from({ length: 10 + day * 4 }, (_, n) =>
					agent.execute(n % 9 ? order(8000 + day * 100 + n, n) : task({})),
				),
			);
		}
		await link('Activity');
		expect(await inspect(page, 'activity')).toEqual([]);
		await page.field('Search any value or id').fill('7781');
		await page.push('Search');
		await page.locator('.rows a').click();
		expect(await page.shown()).toMatch(
			/Approved by Ana[^]*amount\s+120[^]*zoe@example.com[^]*held: the rule “Large”[^]*Ana approved it[^]*Done/,
		);
		expect(await inspect(page, 'story')).toEqual([]);
		await link('Overview');
		expect(await inspect(page, 'overview')).toEqual([]);
		await page.push('Pause all actions');
		expect((await agent.execute(task())).body.error.code).toBe('GATEWAY_PAUSED');
		await page.push('Resume');
	});

	test("an agent's text stays text", async () => {
		const html = '"><img src=x><script>1</script>';
		await agent.execute(
			task({ title: html, [html]: html }, { correlation_id: html, context: { [html]: html } }),
		);
		await agent.execute({ ...task(), target_service: html });
		for (const path of [
			'/activity',
			`/activity?q=${encodeURIComponent(html)}&route=${encodeURIComponent(html)}`,
			'/overview',
			'/audit',
		]) {
			await page.open(path);
			expect(await page.locator('img, script').count()).toBe(0);
		}
		await page.open('/activity?q=script&status=completed');
		await page.locator('.rows a').click();
		expect([await page.locator('img, script').count(), await page.shown()]).toEqual([
			0,
			expect.stringContaining(html),
		]);
	});

	test('a later start prints no link', async () => {
		await gateway.stop();
		gateway.log = '';
		await gateway.start();
		await agent.get('/v1/capabilities');
		expect(gateway.log).not.toContain('invitations');
	});
});
