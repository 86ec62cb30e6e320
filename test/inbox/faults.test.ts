import { keyed, useGateway, write } from '../gateway/support/fixture';
import { sendEmail } from '../support/actions';
import { describeInChromium, launchChromium } from '../support/chromium';
import { until } from '../support/until';
import { browserFor, inspect, invite, stored, visitor } from './support';

describeInChromium('the inbox, used badly', () => {
	const pair = {
		name: 'pair',
		route: '*',
		when: 'has(data.body.pair)',
		effect: 'approve',
		approvers: ['ana', 'bo'],
		quorum: 2,
	};
	const capped = { name: 'capped', route: '*', when: 'has(data.body.capped)', per: '1d', count: 1 };
	const world = useGateway(() => ({
		policy: {
			rules: [{ ...pair, route: 'custom_api.*' }],
			limits: [{ ...capped, route: 'custom_api.*' }],
		},
	}));
	let browser, ana, bo, cy;
	beforeAll(async () => {
		browser = await launchChromium();
		[ana, bo, cy] = await Promise.all(
			['ana', 'bo', 'cy'].map((name) => browserFor(browser, world.gateway, name)),
		);
	});
	afterAll(() => browser?.close());

	const ask = (action) => world.ask({ ...action, on_approval: 'execute' });
	const ended = (id) => until(async () => (await stored(world, id)).outcome);

	/** The first tap reaches the gateway, and its answer is thrown away, as a browser does on a second tap. */
	async function tapTwice(page, label) {
		await page.route(
			'**/*',
			async (route) => {
				const request = route.request();
				await fetch(request.url(), {
					method: 'POST',
					headers: await request.allHeaders(),
					body: request.postData(),
					redirect: 'manual',
				});
				await route.continue();
			},
			{ times: 1 },
		);
		await page
			.getByRole('button', { name: label, exact: true })
			.filter({ visible: true })
			.first()
			.click();
	}

	test('a double tap on Sign in signs in, and nobody else can use the link', async () => {
		const link = await invite(world.gateway, 'Slow');
		const [page, other] = [await browser.newPage(), visitor(world.gateway)];
		await other.get(link);
		await page.goto(world.gateway.url + link);
		expect(await inspect(page, 'invitation')).toEqual([]);
		await tapTwice(page, 'Sign in on this device');
		expect(await page.locator('footer').innerText()).toContain('Signed in as Slow');
		expect((await other.post(link)).status).toBe(410);
	});

	test('a double tap on Approve, or on Approve as edited, gives the same receipt', async () => {
		const [first, second] = [await ask(write()), await ask(write())];
		await ana.open(`/approvals/${first}`);
		await tapTwice(ana, 'Approve');
		expect(await ana.shown()).toMatch(/Approved by\s+ana/);
		await ana.open(`/approvals/${second}/edit`);
		expect(await ana.field('amount').getAttribute('inputmode')).toBe('decimal');
		await ana.field('amount').fill('7');
		await tapTwice(ana, 'Approve as edited');
		expect(await ana.shown()).toMatch(/Edited by\s+ana/);
		await Promise.all([first, second].map(ended));
		expect(world.api.requests.map(({ body }) => body.amount).sort()).toEqual([10, 7]);
	});

	test("a second editor gets the first one's version, with their own changes kept by field", async () => {
		const body = {
			pair: true,
			cc: ['a@example.com', 'b@example.com', 'c@example.com'],
			subject: 'Invoice',
			amount: 9000,
		};
		const id = await ask(write({ body }));
		await Promise.all([ana, bo].map((page) => page.open(`/approvals/${id}/edit`)));
		await ana.field('amount').fill('6000');
		await ana.field('Remove').first().check();
		await ana.push('Approve as edited');
		await bo.field('subject').fill('Your invoice');
		await bo.field('Remove').last().check();
		await bo.push('Approve as edited');
		expect(await bo.shown()).toMatch(/not approved[^]*9000[^]*ana changed it to[^]*6000/);
		expect(await inspect(bo, 'edit-conflict')).toEqual([]);
		await bo.push('Approve as edited');
		expect((await stored(world, id)).action.data.body).toEqual({
			pair: true,
			cc: ['b@example.com'],
			subject: 'Your invoice',
			amount: 6000,
		});
		await ana.open(`/approvals/${id}`);
		await ana.push('Approve');
		await ana.open('/activity');
		expect(await ana.shown('.rows li >> nth=0')).toMatch(
			/amount: 6000[^]*Approved with an edit by bo, ana/,
		);
	});

	test('the first vote of a quorum says what counted, and only those who are needed get buttons', async () => {
		const id = await ask(write({ body: { pair: true } }));
		await ana.open('');
		await ana.push('Approve');
		expect(await ana.shown('[role=status]')).toContain(
			'Your approval has counted. Approved so far by ana. Needs 1 more approval from bo.',
		);
		expect(await inspect(ana, 'first-vote')).toEqual([]);
		const buttons = [];
		for (const page of [ana, bo, cy]) {
			await page.open(`/approvals/${id}`);
			buttons.push(await page.getByRole('button', { name: 'Approve' }).count());
		}
		expect(buttons).toEqual([0, 1, 0]);
		await cy.open('?mine=1');
		expect(await cy.shown('h1')).toBe('0 found');
		await bo.push('Approve');
	});

	test('twins warn of each other, also after an edit and in bulk', async () => {
		const action = write();
		const [older, newer, other] = [
			await ask(keyed(action)),
			await ask(keyed(action)),
			await ask({ ...action, data: { ...action.data, body: { amount: 11 } } }),
		];
		await ana.open('?q=' + action.data.path);
		await ana.push('Select All Matching (3)');
		expect(await ana.shown()).toContain('2 of these have a warning');
		await world.approver.decide(newer, 'reject');
		await world.approver.decide(other, 'approve', { data: action.data });
		await ended(other);
		await ana.open(`/approvals/${older}`);
		expect(await ana.shown()).toMatch(/Identical to a later request.*approved, done/);
		await world.approver.decide(older, 'reject');
	});

	test('a call that breaks off leads to Unclear in plain words, and settling leaves a name and a note', async () => {
		world.api.respond = () => 'drop';
		const id = await ask(write());
		await world.approver.decide(id, 'approve');
		await ended(id);
		await ana.open(`/approvals/${id}`);
		expect(await ana.shown('nav')).toMatch(/Unclear 1/);
		await ana.getByRole('link', { name: 'Say what happened' }).click();
		expect(await ana.shown()).toContain('gave no answer (the connection broke)');
		expect(await inspect(ana, 'unclear')).toEqual([]);
		await ana.field('What you found').fill('It is in the ledger');
		await tapTwice(ana, 'Done');
		expect(await ana.shown('[role=status]')).toContain('ana looked, and found that it was done');
		await ana.open(`/approvals/${id}`);
		expect(await ana.shown()).toContain(
			'ana looked, and found that it was done: It is in the ledger',
		);
	});

	test('what a pause holds is listed, and can be withdrawn', async () => {
		const id = await ask(write());
		await world.gateway.cli('pause');
		await world.approver.decide(id, 'approve');
		await ana.open('');
		await ana.getByRole('link', { name: 'See what will run then' }).click();
		await ana.locator(`a[href$="${id}"]`).click();
		await ana.getByText('Withdraw', { exact: true }).click();
		expect(await inspect(ana, 'withdraw')).toEqual([]);
		await ana.push('Withdraw this request');
		expect(await ana.shown('article')).toMatch(/Rejected by\s+ana/);
		await world.gateway.cli('resume');
		expect((await stored(world, id)).outcome.status).toBe('rejected');
	});

	test("the page tells of a pause, of a limit that will refuse, and of the provider's own words", async () => {
		const [first, second] = [
			await ask(write({ body: { capped: 1 } })),
			await ask(write({ body: { capped: 2 } })),
		];
		await ana.open('?q=invoices');
		await ana.push('Select All Matching (2)');
		expect(await ana.shown(`#${second}`)).toMatch(/would not run.*"capped"/);
		expect(await ana.shown(`#${first}`)).not.toContain('would not run');

		await world.gateway.cli('pause');
		await ana.open(`/approvals/${first}`);
		expect(await ana.shown()).toContain('Hermes is paused');
		await ana.push('Approve');
		expect(await ana.shown('article')).toContain('once it is resumed');
		world.api.respond = () => ({ status: 422, body: { error: { message: 'already refunded' } } });
		await world.gateway.cli('resume');
		await ended(first);
		await ana.reload();
		expect(await ana.shown()).toContain('It said: “already refunded”');
		await world.approver.decide(second, 'reject');
		await ana.open('/activity');
		expect(await inspect(ana, 'activity-ended')).toEqual([]);
	});

	test.each([
		['Total\u00a0: 1\u202f200\u00a0€, «\u00a0merci\u00a0»\u202f! 👩‍👩‍👧 ❤️ 1️⃣ می\u200cخواهم', false],
		['ana@example.com\u00a0', true],
		['pay\u200dpal', true],
		['😀\u{e0041}', true],
		['a\ufe0f', true],
	])('%j is marked: %s', async (body, isMarked) => {
		const id = await world.ask(sendEmail({ data: { to: 'ana@example.com', body } }));
		await ana.open(`/approvals/${id}`);
		const text = await ana.shown();
		expect([text.includes('⟦U+'), text.includes('normally invisible')]).toEqual([
			isMarked,
			isMarked,
		]);
	});
});
