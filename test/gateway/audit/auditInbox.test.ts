import { invite, signIn, visitor } from '../../inbox/support';
import { describeInChromium, launchChromium } from '../../support/chromium';
import { append, refunds } from '../support/audit';
import { useGateway } from '../support/fixture';

const world = useGateway();
const ODD = '<b>\0\u202e\ud800"';
let person;

beforeAll(async () => {
	await append(world.gateway, [
		...refunds(25),
		...refunds(1, { type: 'approval.approved', actor: 'Finance lead', facts: { rule: 'big' } }),
		...refunds(1, { type: 'action.refused', route: 'a.b', correlation_id: ODD, payload: ODD }),
	]);
	person = await signIn(world.gateway, 'Reader');
});

test('only an approver who is signed in sees the log', async () => {
	for (const path of ['/inbox/audit', '/inbox/audit/1'])
		expect((await visitor(world.gateway).get(path)).status).toBe(401);
});

test('what an agent wrote stays text', async () => {
	const list = (await person.get('/inbox/audit')).html;
	const entry = (
		await person.get(
			/(\/inbox\/audit\/\d+)">\s*<span class="headline"><strong>action.refused/.exec(list)[1],
		)
	).html;
	for (const html of [list, entry]) {
		expect(html).toContain('⟦U+0000⟧⟦U+202E⟧');
		expect(html).not.toContain('<b>');
	}
});

test.each(['0', '9999', 'x', '1e99'])('there is no entry %s', async (seq) => {
	expect((await person.get(`/inbox/audit/${seq}`)).status).toBe(404);
});

describeInChromium('on a small phone', () => {
	let browser;
	afterAll(() => browser?.close());

	test('the tabs fit, and the list pages and opens an entry', async () => {
		browser = await launchChromium();
		const page = await browser.newPage({ viewport: { width: 320, height: 700 } });
		const follow = (name) => page.getByRole('link', { name }).first().click();
		await page.goto(world.gateway.url + (await invite(world.gateway, 'Phone')));
		await page.getByRole('button').click();
		await follow('Audit');
		const tabs = await Promise.all((await page.locator('nav a').all()).map((a) => a.boundingBox()));
		expect(new Set(tabs.map(({ y }) => y)).size).toBeLessThanOrEqual(2);
		expect(tabs[3].x + tabs[3].width).toBeLessThanOrEqual(320);
		expect(await page.locator('.rows li').count()).toBe(20);
		await follow('Older');
		await page.waitForURL(/cursor/);
		expect(await page.locator('.rows li').count()).toBeLessThan(20);
		await follow('Newest');
		await follow('approval.approved');
		expect(await page.locator('article').innerText()).toMatch(/Finance lead[^]*big[^]*amount\s+40/);
		await world.gateway.cli('audit', 'purge', '--older-than', '1ms');
		await page.reload();
		expect(await page.locator('article').innerText()).toMatch(/big\s+The content .* purged/);
	});
});
