import { describeInChromium, launchChromium } from '../support/chromium';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { browserFor, inspect, signIn } from './support';

// Its day is never that of UTC when the tests start.
const ZONE = new Date().getUTCHours() < 11 ? 'Etc/GMT+12' : 'Etc/GMT-14';
let gateway, shop, ana;
const refund = (order, amount, customer, more) => ({
	action: 'refund',
	target_service: 'billing',
	operation: 'refund',
	data: { order, amount },
	context: { customer },
	...more,
});
const ask = (action) => gateway.agent.post('/v1/approvals', action);
const listed = async (query, client = gateway.agent) =>
	(await client.get(`/v1/activity?${query}`)).body.data;
const textOn = async (path) =>
	(await ana.get(`/inbox${path}`)).html.replace(/<[^>]*>/g, '').replace(/\s+/g, ' ');

const WAITING = [
	['ORD-2026-004417', 89.9, 'C-104'],
	['A7781', 104, 'C-1042'],
	['Z9', '1089.95', 'Müller'],
];

beforeAll(async () => {
	shop = await startServer(({ url }) => ({
		body: { name: url.includes('C-1042') ? 'Henrietta Okafor' : 'Someone Else' },
	}));
	const route = 'billing.refund';
	gateway = await startGateway({
		time_zone: ZONE,
		services: {
			custom_api: {
				apis: { shop: { base_url: shop.url } },
				routes: {
					[route]: { api: 'shop', method: 'POST', path: '/refunds' },
					'billing.customer': { api: 'shop', method: 'GET', path: '/customers/{id}' },
				},
			},
		},
		policy: {
			lookups: {
				buyer: { for: route, route: 'billing.customer', data: { id: 'context.customer' } },
			},
			rules: [{ name: 'small', route, when: 'data.amount <= 50', effect: 'allow' }],
			repeats: [{ route, within: '1h', effect: 'replay' }],
			limits: [
				{
					name: 'two each',
					route,
					per: '7d',
					by: 'context.customer',
					count: 2,
					sum: { of: 'data.amount', max: 5000 },
				},
			],
		},
	});
	for (const values of WAITING) await ask(refund(...values));
	ana = await signIn(gateway, 'ana');
});
afterAll(() => Promise.all([gateway.close(), shop.close()]));

test.each([
	['mul', ['Z9']],
	['4417', ['ORD-2026-004417']],
	['044', ['ORD-2026-004417']],
	['order 7781', ['A7781']],
	['89.90', ['ORD-2026-004417']],
	['89,90', ['ORD-2026-004417']],
	['1,089.95', ['Z9']],
	['henri oka', ['A7781']],
	['C-104', ['ORD-2026-004417', 'A7781']],
	['"C-104"', ['ORD-2026-004417']],
	['“c-1042” 7781', ['A7781']],
	['"henrietta okafor"', ['A7781']],
	['"okafor henrietta"', []],
	['"4417"', []],
	['uller', []],
	['%_', []],
])('%s finds %j, in Waiting and in Activity', async (typed, orders) => {
	for (const path of ['', '/activity']) {
		const { html } = await ana.get(`/inbox${path}?q=${encodeURIComponent(typed)}`);
		const results = html.replace(/<input[^>]*>/g, '');
		const found = WAITING.map(([order]) => order).filter(
			(order) => results.includes(order + '<') || results.includes(`order: ${order}`),
		);
		expect([path, found]).toEqual([path, orders]);
	}
});

test('an agent key cannot search the facts', async () => {
	for (const typed of ['henrietta', 'hen', '__henrietta', '"henrietta okafor"', 'name'])
		expect(await listed(`q=${typed}`)).toEqual([]);
	expect(await listed('q=henrietta', gateway.approver)).toHaveLength(1);
});

test('a day, its rows and the CSV are in one zone, which is named', async () => {
	const now = new Date();
	const day = now.toLocaleDateString('sv', { timeZone: ZONE });
	const words = now.toLocaleDateString('en-GB', { timeZone: ZONE, dateStyle: 'medium' });
	const query = `?from=${day}&to=${day}&q=4417`;
	const text = await textOn(`/activity${query}`);
	expect(text).toContain(words);
	expect(text).toContain(`Days and times are in ${ZONE}`);
	const { html } = await ana.get(`/inbox/activity.csv${query}`);
	expect(html).toMatch(new RegExp(`\n${day}T[\\d:.]+(-12|\\+14):00,`));
	expect(html).toContain(`,${ZONE},`);
});

test('the CSV has a column for each field', async () => {
	const { html } = await ana.get('/inbox/activity.csv?status=pending');
	expect(
		html
			.trim()
			.split('\r\n')
			.map((line) => line.split(',').slice(-3)),
	).toEqual([
		['context.customer', 'data.amount', 'data.order'],
		...WAITING.map(([order, amount, customer]) => [customer, String(amount), order]).reverse(),
	]);
});

test('Overview shows the fullest of each measure, and whose it is', async () => {
	await gateway.agent.execute(refund('L1', 1, 'Often'));
	await gateway.agent.execute(refund('L2', 2, 'Often'));
	await gateway.agent.execute(refund('L3', 45, 'Much'));
	expect(await textOn('/overview')).toMatch(
		/2 of 2 actions in 7 days, for Often.*45 of 5,000 in total in 7 days, for Much/,
	);
});

test('tries during a pause are one row, and no failure', async () => {
	const send = () => gateway.agent.execute(refund('PAUSED', 5, 'P', { idempotency_key: 'p' }));
	await gateway.cli('pause');
	for (let tries = 0; tries < 4; tries++) await send();
	expect(await listed('q=paused')).toMatchObject([{ status: 'paused', rule: null }]);
	await gateway.cli('resume');
	await send();
	expect(await listed('q=paused')).toMatchObject([{ status: 'completed', rule: 'small' }]);
	expect(await textOn('/overview')).toContain('Failed00');
});

test('a repeat has a row that leads to the first, and another try under one key has none', async () => {
	for (const idempotency_key of ['first', 'first', 'second'])
		await gateway.agent.execute(refund('TWICE', 7, 'T', { idempotency_key }));
	const rows = await listed('q=twice');
	expect(rows.map(({ status }) => status)).toEqual(['repeated', 'completed']);
	const { html } = await ana.get(`/inbox/activity/${rows[0].id}`);
	expect(html).toContain(`?q=${rows[1].execution_id}`);
	expect(await listed(`q=${rows[1].execution_id}`)).toEqual([rows[1]]);
});

describeInChromium('a batch', () => {
	test('is one row of Activity, until a search picks from it', async () => {
		const ids = [];
		for (let position = 0; position < 25; position++) {
			const batch = { key: 'b', kind: 'batch', position };
			const { body } = await ask(
				refund(`B-${700 + position}`, 100 + position, `K${position}`, {
					batch,
					on_approval: 'execute',
				}),
			);
			ids.push(body.result.approval_id);
		}
		await gateway.agent.post('/v1/batches/b/close', {});
		await gateway.approver.decide(ids[3], 'reject');
		const browser = await launchChromium();
		try {
			const page = await browserFor(browser, gateway, 'bo');
			await page.open('/history');
			expect(await page.shown('.rows li >> nth=0')).toMatch(
				/A batch of 25[^]*Waiting: 24\s+Rejected: 1/,
			);
			expect(await page.shown('.rows li >> nth=1')).toContain('Repeat, not run again');
			expect(await inspect(page, 'activity-batch')).toEqual([]);
			await page.locator('.rows a').first().click();
			expect(page.url()).toContain('/batches/bat_');
			await page.open('/activity?q=B-703');
			expect(await page.shown('.rows')).toMatch(/^Billing refund\s+Rejected[^]*B-703/);
			await page.open('/overview');
			await page.locator('#limits').scrollIntoViewIfNeeded();
			expect(await inspect(page, 'overview-fullest')).toEqual([]);
		} finally {
			await browser.close();
		}
	});
});
