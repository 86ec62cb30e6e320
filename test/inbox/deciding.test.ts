import { randomUUID } from 'node:crypto';
import { holdReplies, useGateway, write } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor, inspect, invite, signIn, stored, visitor } from './support';

describeInChromium('deciding in the inbox', () => {
	const world = useGateway();
	let browser, page;
	beforeAll(async () => {
		browser = await launchChromium();
		page = await browserFor(browser, world.gateway, 'ana');
	});
	afterAll(() => browser?.close());
	const statusesOf = (ids) => Promise.all(ids.map(async (id) => (await stored(world, id)).status));
	const follow = (name, within = page) => within.getByRole('link', { name, exact: true }).click();
	const toRun = async (body) =>
		(await world.agent.post('/v1/approvals', { ...write({ body }), on_approval: 'execute' })).body
			.result.approval_id;

	test('a batch shows whole values on a phone, survives Back, and takes a reason', async () => {
		const [key, ids] = [randomUUID(), []];
		for (const position of [0, 1, 2]) {
			const action = write({ body: { customer: 'Zoë Müller-Lüdenscheidt', amount: 100.5 } });
			const { body } = await world.agent.post('/v1/approvals', {
				...action,
				on_approval: 'execute',
				batch: { key, kind: 'batch', position },
			});
			ids.push(body.result.approval_id);
		}
		await page.open(`/batches/${(await world.agent.post(`/v1/batches/${key}/close`, {})).body.id}`);
		expect(await page.shown()).toContain('3 waiting');
		const { x, width } = await page.getByText('100.5').first().boundingBox();
		expect(x + width).toBeLessThan(378);
		await follow('Edit', page.locator(`#${ids[0]}`));
		await page.field('amount').fill('1.250,50');
		await page.push('Approve as edited');
		expect((await stored(world, ids[0])).action.data.body.amount).toBe(1250.5);
		await page.goBack();
		expect(await page.shown('.bar')).toContain('Approve the remaining 2');
		await follow('Reject with a reason', page.locator(`#${ids[1]}`));
		await page.getByLabel('Why?').fill('Paid already');
		expect(await inspect(page, 'batch-reject')).toEqual([]);
		await page.push('Reject this row');
		expect(await stored(world, ids[1])).toMatchObject({
			status: 'rejected',
			comment: 'Paid already',
		});
		expect(await statusesOf([ids[2]])).toEqual(['pending']);
	});

	test('a selection keeps its ticks both ways back, and drops a row', async () => {
		const ask = () => world.ask(write({ body: { mark: 'picked' } }));
		const ids = [await ask(), await ask(), await ask(), await ask()];
		const ticked = () =>
			page
				.locator('[type=checkbox][form]:checked')
				.evaluateAll((all) => all.map(({ value }) => value).sort());
		await page.open('?q=picked');
		for (const id of ids.slice(0, 3)) await page.locator(`#${id}`).getByLabel('Select').check();
		await page.push('Approve selected');
		await page.getByText('3 selected').waitFor();
		// A newer request moves every row down.
		await ask();
		await page.goBack();
		expect(await ticked()).toEqual(ids.slice(0, 3));
		await page.push('Approve selected');
		await page.field('Row 3').uncheck();
		expect(await inspect(page, 'selection-dropped')).toEqual([]);
		await page.push('Go back');
		await page.getByText('5 found').waitFor();
		expect(await ticked()).toEqual(ids.slice(0, 2));
		await page.push('Approve selected');
		await page.field('Row 1').uncheck();
		await page.push('Approve the ticked rows');
		expect(await statusesOf(ids)).toEqual(['pending', 'approved', 'pending', 'pending']);
	});

	test('Unclear keeps the place, and takes several answers at once', async () => {
		world.api.respond = () => 'drop';
		await Promise.all(
			Array.from({ length: 26 }, async () =>
				world.agent.post('/v1/actions/execute-approved', await world.approved(write())),
			),
		);
		await page.open('/unknown');
		await follow('Older');
		await page.waitForURL(/cursor/);
		const cards = page.locator('form[id^=exe]');
		const ids = await cards.evaluateAll((all) => all.map(({ id }) => id));
		await cards.nth(3).getByRole('button', { name: 'Done', exact: true }).click();
		await page.waitForURL(new RegExp(`cursor=exe.*#${ids[4]}$`));
		for (const index of [0, 1]) await cards.nth(index).getByLabel('Select').check();
		expect(await inspect(page, 'unclear-several')).toEqual([]);
		await world.approver.post(`/v1/executions/${ids[0]}/resolution`, { outcome: 'done' });
		await page.push('Selected are not done');
		expect(await page.shown('[role=status]')).toMatch(
			/no longer unclear[^]*ana looked, and found that it was not done/,
		);
		for (const index of [0, 1, 2]) await cards.nth(index).getByLabel('Select').check();
		await page.push('Selected are done');
		await page.waitForURL(/settled/);
		expect(await cards.count()).toBe(20);
	});

	test('a receipt updates, and leaves the rest of the list alone', async () => {
		const release = holdReplies(world.api);
		const [other, id] = [await toRun({ mark: 'slow' }), await toRun({ mark: 'slow' })];
		await page.open('?q=slow');
		await page.push('Approve');
		const outcome = page.frameLocator('[role=status] iframe');
		await outcome.getByText('Running').waitFor();
		await page.locator(`#${other}`).getByText('Reject', { exact: true }).click();
		await page.getByLabel('Why?').fill('Half a thought');
		await page.screenshot({ path: 'test-results/inbox/receipt-running.png' });
		release();
		await outcome.getByText('Done').waitFor();
		expect(await page.getByLabel('Why?').inputValue()).toBe('Half a thought');
		expect(await statusesOf([id, other])).toEqual(['approved', 'pending']);
	});

	test("a request's own page updates until it has ended", async () => {
		const release = holdReplies(world.api);
		const id = await toRun({ amount: 3 });
		await world.approver.decide(id, 'approve');
		await page.open(`/approvals/${id}#${id}`);
		await page.getByText('Running').waitFor();
		release();
		await page.getByText('Done', { exact: true }).waitFor();
		expect((await page.reload()).headers().refresh).toBeUndefined();
	});

	test('a lapsed sign-in decides nothing, says so, and keeps the edit', async () => {
		const id = await world.ask(write({ body: { price: '9.90', note: 'a' } }));
		await page.open(`/approvals/${id}/edit`);
		await page.field('price').fill('12,50');
		await page.field('note').fill('two\nlines');
		await page.context().clearCookies();
		await page.push('Approve as edited');
		expect(await page.shown('[role=alert]')).toContain('nothing was decided');
		expect(await inspect(page, 'lapsed')).toEqual([]);
		await page.push('Back to my edit');
		const link = await invite(world.gateway, 'ana', '--again');
		const tab = visitor(world.gateway);
		await tab.get(link);
		await tab.post(link);
		const [name, value] = tab.cookie.split('=');
		await page.context().addCookies([{ name, value, url: `${world.gateway.url}/inbox/` }]);
		await page.push('Back to my edit');
		expect(await page.field('note').inputValue()).toBe('two\nlines');
		expect(await statusesOf([id])).toEqual(['pending']);
		await page.push('Approve as edited');
		expect((await stored(world, id)).action.data.body).toEqual({
			price: '12.50',
			note: 'two\nlines',
		});
	});

	test('a kept form alone approves nothing, and is not kept for another site', async () => {
		const path = `/inbox/approvals/${await world.ask(write())}/edit`;
		const headers = { 'sec-fetch-site': 'cross-site' };
		const foreign = await visitor(world.gateway).get(path, {
			method: 'POST',
			headers,
			body: new URLSearchParams({ a: '1' }),
		});
		expect([foreign.status, foreign.html.includes('name="kept"')]).toEqual([401, false]);
		const bo = await signIn(world.gateway, 'bo');
		expect((await bo.post(path, { _csrf: '', kept: 'e30' })).status).toBe(403);
		expect(await statusesOf([path.split('/')[3]])).toEqual(['pending']);
	});
});
