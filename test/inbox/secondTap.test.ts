import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { useGateway, write } from '../gateway/support/fixture';
import { describeInChromium, launchChromium } from '../support/chromium';
import { browserFor } from './support';

describeInChromium('a second tap, on a phone without scripts', () => {
	const world = useGateway();
	let browser, page, posts;
	beforeAll(async () => {
		browser = await launchChromium();
		const phone = { hasTouch: true, isMobile: true, javaScriptEnabled: false };
		page = await browserFor(browser, world.gateway, 'ana', { ...phone, reducedMotion: 'reduce' });
		await page.inRealTime();
		page.on('request', (request) => (posts += Number(request.method() === 'POST')));
	});
	afterAll(() => browser?.close());

	/** Opens a page that has only these requests. Gives a function that counts them by status. */
	async function waiting(count, { isBatch, edit } = {}) {
		const key = randomUUID();
		const filed = await Promise.all(
			Array.from({ length: count }, (_, position) =>
				world.agent.post('/v1/approvals', {
					...write({ body: { amount: position, key } }),
					on_approval: 'execute',
					...(isBatch && { batch: { key, kind: 'batch', position } }),
				}),
			),
		);
		const ids = filed.map(({ body }) => body.result.approval_id);
		const batch = isBatch && (await world.agent.post(`/v1/batches/${key}/close`, {})).body.id;
		await page.open(batch ? `/batches/${batch}${edit ? `?edit=${ids[0]}` : ''}` : `?q=${key}`);
		posts = 0;
		return async (status) =>
			(await world.approver.get(`/v1/approvals?status=${status}`)).body.data.filter(({ id }) =>
				ids.includes(id),
			).length;
	}

	const placeOf = (label) =>
		page.evaluate(`{
			const target = [...document.querySelectorAll('button, summary')].find(
				(one) => one.checkVisibility() && one.innerText.startsWith(${JSON.stringify(label)}),
			);
			target.scrollIntoView({ block: 'center' });
			const { x, y, width, height } = target.getBoundingClientRect();
			[x + width / 2, y + height / 2];
		}`);

	/** Skips the time for reading, and taps once. The next tap comes after the gap, right on the other button. */
	async function tapTwice(first, gap, second, { isSamePage } = {}) {
		const place = await placeOf(first);
		await page.evaluate('document.getAnimations().forEach((one) => one.finish())');
		const arrived = isSamePage || page.waitForEvent('load');
		await page.touchscreen.tap(...place);
		const due = sleep(gap);
		await arrived;
		const [next] = await Promise.all([placeOf(second), due]);
		await page.touchscreen.tap(...next);
		await sleep(300);
	}

	describe.each([250, 350, 450])('%d ms later', (gap) => {
		test('Approve approves no other request', async () => {
			const having = await waiting(3);
			await tapTwice('Approve', gap, 'Approve');
			expect([posts, await having('approved')]).toEqual([1, 1]);
		});

		test('Approve as edited does not approve the rest of the batch', async () => {
			const having = await waiting(5, { isBatch: true, edit: true });
			await tapTwice('Approve as edited', gap, 'Approve the remaining');
			expect([posts, await having('approved')]).toEqual([1, 1]);
		});

		test('Approve selected does not skip its review', async () => {
			const having = await waiting(4);
			for (const row of [0, 1]) await page.getByLabel('Select').nth(row).check();
			await tapTwice('Approve selected', gap, 'Approve these');
			expect([posts, await having('approved')]).toEqual([1, 0]);
		});

		test('Reject rejects no other row', async () => {
			const having = await waiting(5, { isBatch: true });
			await tapTwice('Reject', gap, 'Reject');
			expect([posts, await having('rejected')]).toEqual([1, 1]);
		});
	});

	test('the time counts from the arrival of a slow page', async () => {
		const having = await waiting(3);
		await page.route('**/style.css', (route) => sleep(1000).then(() => route.continue()), {
			times: 1,
		});
		await tapTwice('Approve', 250, 'Approve');
		expect([posts, await having('approved')]).toEqual([1, 1]);
	});

	test('opening or cancelling a rejection decides nothing, however often', async () => {
		await waiting(2, { isBatch: true });
		for (let round = 0; round < 2; round++) {
			await tapTwice('Reject all', 250, 'Reject all 2', { isSamePage: true });
			await tapTwice('Cancel', 250, 'Approve all', { isSamePage: true });
		}
		expect(posts).toBe(0);
	});

	test('a second Enter finds no button', async () => {
		const having = await waiting(3);
		await page.getByRole('button', { name: 'Approve', exact: true }).nth(1).focus();
		await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter'), sleep(350)]);
		await page.keyboard.press('Enter');
		await sleep(300);
		expect([posts, await having('approved')]).toEqual([1, 1]);
	});
});
