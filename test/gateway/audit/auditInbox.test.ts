import { invite, signIn, visitor } from '../../inbox/support';
import { describeInChromium, launchChromium } from '../../support/chromium';
import { append, refunds } from '../support/audit';
import { useGateway } from '../support/fixture';

const world = useGateway();
const ODD = '<b>\0\u202e\ud800"';
let person;
const found = async (search) => {
	const { html } = await person.get(`/inbox/audit?${new URLSearchParams(search)}`);
	return [...html.matchAll(/<strong>(.*?)</g)].map(([, type]) => type);
};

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

test.each([
	[{ correlation_id: ' order-0 ' }, ['approval.approved', 'execution.started']],
	[{ route: 'a.b' }, ['action.refused']],
	[{ person: 'Finance lead' }, ['approval.approved']],
	[{ person: 'Reader', cursor: 'x' }, ['approver.signed_in', 'approver.invited']],
	[{ person: 'bot', correlation_id: 'order-0' }, ['approval.approved', 'execution.started']],
	[{ person: 'Finance lead', route: 'a.b' }, []],
	[{ person: "' OR 1=1 --\0" }, []],
	[{ correlation_id: '<b>⟦U+0000⟧⟦U+202E⟧⟦U+D800⟧"' }, ['action.refused']],
])('searching for %j', async (search, types) => {
	expect(await found(search)).toEqual(types);
});

test('what an agent wrote stays text', async () => {
	const list = (await person.get('/inbox/audit?route=a.b')).html;
	const entry = (await person.get(/\/inbox\/audit\/\d+/.exec(list)[0])).html;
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

	test('the tabs fit, and a search pages and opens an entry', async () => {
		browser = await launchChromium();
		const page = await browser.newPage({ viewport: { width: 320, height: 700 } });
		const follow = (name) => page.getByRole('link', { name }).first().click();
		await page.goto(world.gateway.url + (await invite(world.gateway, 'Phone')));
		await page.getByRole('button').click();
		await follow('Audit');
		await page.getByLabel('Route').fill('billing.refund');
		await page.getByRole('button', { name: 'Search' }).click();
		await page.waitForURL(/route=billing/);
		const tabs = await Promise.all((await page.locator('nav a').all()).map((a) => a.boundingBox()));
		expect(new Set(tabs.map(({ y }) => y)).size).toBeLessThanOrEqual(2);
		expect(tabs[3].x + tabs[3].width).toBeLessThanOrEqual(320);
		expect(await page.locator('.rows li').count()).toBe(20);
		await follow('Older');
		await page.waitForURL(/cursor/);
		expect(await page.locator('.rows li').count()).toBe(6);
		await follow('Newest');
		await follow('approval.approved');
		expect(await page.locator('article').innerText()).toMatch(/Finance lead[^]*big[^]*amount\s+40/);
		await world.gateway.cli('audit', 'purge', '--older-than', '1ms');
		await page.reload();
		expect(await page.locator('article').innerText()).toMatch(/big\s+The content .* purged/);
	});
});
