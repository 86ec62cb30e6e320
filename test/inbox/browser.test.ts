import { useGateway, write } from '../gateway/support/fixture';
import { sendEmail } from '../support/actions';
import { describeInChromium, launchChromium } from '../support/chromium';
import { hurry, invite, stored } from './support';

describeInChromium('the inbox on a phone, with scripts off', () => {
	const world = useGateway();
	let browser, page;
	const open = (path) => page.goto(`${world.gateway.url}/inbox${path}`);
	const press = (name) => page.getByRole('button', { name, exact: true }).click();
	const field = (name) => page.getByLabel(name, { exact: true });
	const shown = (selector = 'main') => page.locator(selector).innerText();

	beforeAll(async () => {
		browser = await launchChromium();
		page = await browser.newPage({
			viewport: { width: 360, height: 740 },
			javaScriptEnabled: false,
		});
		page.setDefaultTimeout(15_000);
		await hurry(page);
		await page.goto(world.gateway.url + (await invite(world.gateway, 'Finance lead')));
		await press('Sign in on this device');
	});
	afterAll(() => browser?.close());

	test('the link signs in', async () => {
		expect(await shown('body')).toMatch(/Nothing is waiting[^]*Signed in as Finance lead/);
	});

	test('approving records the name, and history shows the outcome', async () => {
		const action = write({}, { action: 'read_balance' });
		const id = await world.ask(action);
		await open('');
		expect(await shown()).toMatch(
			/custom_api.request[^]*read_balance[^]*bot[^]*always needs[^]*in 24 hours[^]*really does: Call custom API/,
		);
		await press('Approve');
		expect(await shown('[role=status]')).toContain('approved by Finance lead');
		await world.agent.post('/v1/actions/execute-approved', { ...action, approval_id: id });
		await open('/activity');
		expect(await shown()).toMatch(/Done[^]*Approved by Finance lead/);
		await open(`/approvals/${await world.ask(action)}`);
		expect(await shown()).toMatch(/Identical to an earlier request.*approved, done/);
	});

	test('rejecting stores the reason', async () => {
		const id = await world.ask(write());
		await open(`/approvals/${id}`);
		await page.getByText('Reject', { exact: true }).click();
		await page.getByLabel('Why?').fill('Too much.\nAsk first.');
		await press('Reject this request');
		expect(await stored(world, id)).toMatchObject({
			status: 'rejected',
			decided_by: 'Finance lead',
			comment: 'Too much.\nAsk first.',
		});
	});

	test('several are decided at once, and only those selected', async () => {
		const ids = [await world.ask(write()), await world.ask(write()), await world.ask(write())];
		await open('');
		for (const id of [ids[0], ids[2]]) await page.locator(`#${id}`).getByLabel('Select').check();
		await press('Approve selected');
		await press('Approve these 2');
		const records = await Promise.all(ids.map((id) => stored(world, id)));
		expect(records.map(({ status }) => status)).toEqual(['approved', 'pending', 'approved']);
	});

	test('an edit keeps types, and untouched values to the byte', async () => {
		const untouched = {
			texts: ['\nfirst', 'a\r\nb', 'a\rb\nc\r\n', ' x\t\n', '\0\u202e\u0085', '⟦U+0041⟧', '12', ''],
			others: [null, false, 1e21, -0.5, [], {}],
			...JSON.parse('{"__proto__": {"a.b": "&amp;</textarea>"}}'),
		};
		const body = { cc: ['a', 'b'], amount: 10, urgent: false, note: 'a\r\nb', ref: '7', untouched };
		const id = await world.ask(write({ body }));
		await open(`/approvals/${id}/edit`);
		await field('Remove').first().check();
		await field('urgent').selectOption('yes');
		await field('note').fill('a\nc');
		await field('ref').fill('8\n');
		await field('amount').fill('1.250');
		await press('Approve as edited');
		expect(await shown('[role=alert]')).toContain('does 1.250 mean 1250 or 1.25?');
		expect(await field('amount').inputValue()).toBe('1.250');
		await field('amount').fill('12,50');
		await field('amount').press('Enter');
		expect((await stored(world, id)).status).toBe('pending');
		await press('Approve as edited');
		expect(JSON.stringify((await stored(world, id)).action.data.body)).toBe(
			JSON.stringify({
				cc: ['b'],
				amount: 12.5,
				urgent: true,
				note: 'a\r\nc',
				ref: '8',
				untouched,
			}),
		);
		expect(await shown('.change')).toMatch(/amount\s+10[^]*Changed to[^]*amount\s+12.5/);
		expect(await shown('.change')).not.toContain('untouched');
	});

	test('HTML stays text, and hidden characters show, on every page', async () => {
		const html = `"'></textarea><img src=x><script>alert(1)</script><%= 1 %>${'w'.repeat(200)}`;
		const data = { to: 'ana@example.com', body: html, [`${html}\u200b`]: 'a\u202eb\u{e0041}' };
		const id = await world.ask(sendEmail({ action: '<img src=x>', data, metadata: { html } }));
		const expectText = async (path, ...texts) => {
			await open(path);
			expect(await page.locator('img, script').count()).toBe(0);
			expect(await page.content()).not.toMatch(/[\u200b\u202e]/);
			expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
			for (const text of texts) expect(await page.locator('main').textContent()).toContain(text);
		};
		for (const path of ['', `/approvals/${id}`, `/approvals/${id}/edit`])
			await expectText(path, `${html}⟦U+200B⟧`, 'a⟦U+202E⟧b⟦U+E0041⟧', 'normally invisible');
		await world.approver.decide(id, 'reject', { comment: html });
		await expectText('/activity', '<img src=x>');
		await expectText(`/approvals/${id}`, `Reason${html}`);
	});

	test('signing out ends the session', async () => {
		await press('Sign out');
		expect(await shown()).toContain('Sign in to continue');
	});
});
