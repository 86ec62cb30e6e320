import { signIn } from '../../inbox/support';
import { outputOf, runInEngine } from '../../support/node';
import { reload } from '../../support/reload';
import { until } from '../../support/until';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

const DAY = 86_400_000;
let gateway, shop, other, reader;
const refund = (order, amount, more) => ({
	action: 'refund',
	target_service: 'billing',
	operation: 'refund',
	data: { order, amount },
	context: { customer: `Customer ${order}` },
	...more,
});
const listed = async (query = '', client = gateway.agent) =>
	(await client.get(`/v1/activity?${query}`)).body.data;
const orders = async (...args) => (await listed(...args)).map(({ data }) => data?.order);
const figures = (html, id) =>
	new RegExp(`id="${id}"[^]*?</(?:table|section)>`)
		.exec(html)[0]
		.replace(/<[^>]*>/g, ' ')
		.replace(/\s+/g, ' ');

/** It is held, asked for under the same key, and sent once more under none. */
async function held(order, amount, waitMs, decision, more) {
	const keyed = refund(order, amount, { idempotency_key: order });
	await gateway.agent.execute(keyed);
	const { body } = await gateway.agent.execute({ ...keyed, on_approval: 'execute' });
	await gateway.agent.execute(refund(order, amount));
	if (!decision) return;
	gateway.clock.advance(waitMs);
	await gateway.approver.decide(body.result.approval_id, decision, more);
	await until(
		async () => (await gateway.agent.get(`/v1/approvals/${body.result.approval_id}`)).body.outcome,
	);
}

beforeAll(async () => {
	shop = await startServer(({ body }) =>
		body?.order === 'F'
			? { status: 400, body: {} }
			: body?.order === 'U'
				? 'drop'
				: { body: { owner: 'secretfact' } },
	);
	const routes = {
		'billing.refund': { api: 'shop', method: 'POST', path: '/refunds' },
		'billing.order': { api: 'shop', method: 'GET', path: '/order' },
	};
	const rule = (name, when, effect) => ({ name, route: 'billing.refund', when, effect });
	// Noon, so that the minutes which pass below stay within one day.
	const offset = 12 - new Date().getUTCHours();
	gateway = await startGateway({
		time_zone: `Etc/GMT${offset > 0 ? '-' : '+'}${Math.abs(offset)}`,
		services: { custom_api: { apis: { shop: { base_url: shop.url } }, routes } },
		policy: {
			lookups: { order: { for: 'billing.refund', route: 'billing.order' } },
			rules: [
				rule('small', 'data.amount <= 50', 'allow'),
				rule('huge', 'data.amount > 1000', 'block'),
			],
			limits: [
				{
					name: 'weekly',
					route: 'billing.refund',
					per: '7d',
					count: 100,
					sum: { of: 'data.amount', max: 5000 },
				},
			],
		},
	});
	other = await gateway.client('other', 'agent');
	await gateway.agent.execute(refund('ORD-7781', 10));
	await held('A7782', 100, 60_000, 'approve');
	gateway.clock.advance(2 * DAY);
	await gateway.agent.execute(refund('Zoë', 20.5));
	await held('E', 200, 120_000, 'approve', { data: { order: 'Edited', amount: 150 } });
	await held('R', 300, 600_000, 'reject');
	await held('W', 400);
	for (const [order, amount] of [
		['B', 2000],
		['F', 1],
		['U', 2],
	])
		await gateway.agent.execute(refund(order, amount));
	await other.execute(refund('=1+1', 3));
	reader = await signIn(gateway, 'Reader');
});
afterAll(() => Promise.all([gateway.close(), shop.close()]));

test('each action is one row, however many steps it took', async () => {
	expect(
		(await listed()).map(({ data, status, decided_by }) => [data.order, status, ...decided_by]),
	).toEqual([
		['U', 'unknown'],
		['F', 'failed'],
		['B', 'blocked'],
		['W', 'pending'],
		['R', 'rejected', 'manager'],
		['Edited', 'completed', 'manager'],
		['Zoë', 'completed'],
		['A7782', 'completed', 'manager'],
		['ORD-7781', 'completed'],
	]);
	expect((await listed('q=7781'))[0].summary).toBe(
		'Billing refund (amount: 10 · order: ORD-7781) for customer: Customer ORD-7781. Done. Allowed by the rule “small”',
	);
});

test.each([
	['q=ord-7781', ['ORD-7781']],
	['q=7782', ['A7782']],
	['q=ZOE', ['Zoë']],
	['q=20.5', ['Zoë']],
	['q=edited', ['Edited']],
	['q=customer+e', ['Edited']],
	['q=secretfact', []],
	['q=%22+NOT+*+%27%3A', []],
	['q=*', []],
	['status=rejected&route=Billing.Refund', ['R']],
	['route=tasks.create', []],
	[`to=${new Date(Date.now() + DAY).toISOString()}`, ['A7782', 'ORD-7781']],
	[`from=${new Date(Date.now() + DAY).toISOString()}&status=completed`, ['Edited', 'Zoë']],
	['from=2999-01-01', []],
])('%s finds %j', async (query, found) => {
	expect(await orders(query)).toEqual(found);
});

test('any id finds it, pages join up, and a date that is none is refused', async () => {
	const [{ approval_id, execution_id }] = await listed('q=7782');
	expect([
		await orders(`q=${approval_id}`),
		await orders(`q=${execution_id.toUpperCase()}`),
	]).toEqual([['A7782'], ['A7782']]);
	const { data, next_cursor } = (await gateway.agent.get('/v1/activity?q=customer&limit=4')).body;
	expect([...data, ...(await listed(`q=customer&cursor=${next_cursor}`))]).toEqual(await listed());
	expect((await gateway.agent.get('/v1/activity?from=yesterday')).status).toBe(422);
});

test('an agent key sees only its own, without facts', async () => {
	expect([await orders('', other), await orders('q=7781&requester=bot', other)]).toEqual([
		['=1+1'],
		[],
	]);
	expect(JSON.stringify(await listed())).not.toContain('secretfact');
	expect((await listed('', gateway.approver))[0].facts).toEqual({ order: { owner: 'secretfact' } });
});

test("the node's Get Many gives the same", async () => {
	const parameters = {
		resource: 'activity',
		operation: 'getAll',
		status: 'completed',
		filters: { q: 'customer', from: '={{ $now.plus({ days: 1 }) }}' },
	};
	const run = await runInEngine({
		nodes: [{ parameters, typeVersion: 2 }],
		items: [{}],
		credential: { baseUrl: gateway.url, apiKey: gateway.agent.key },
	});
	expect(outputOf(run).map(({ result }) => result)).toEqual(
		(await listed('status=completed')).slice(0, 2),
	);
});

test("Overview's figures are those of the actions above", async () => {
	const { html } = await reader.get('/inbox/overview');
	expect(figures(html, 'outcomes')).toContain(
		'Ran alone 2 3 Approved 0 1 Edited 1 1 Rejected 1 1 Blocked 1 1 Failed 1 1 Unclear 1 1',
	);
	expect(figures(html, 'waits')).toContain(
		'Half of the requests 2 minutes 2 minutes Nine in ten 10 minutes 10 minutes',
	);
	expect(figures(html, 'limits')).toMatch(/6 of 100 actions in 7 days.*285.5 of 5,000 in total/);
	expect(figures(html, 'rules')).toContain(
		'the rule “small” 5 “Billing refund” needs approval by default 4 the rule “huge” 1',
	);
});

test('the CSV keeps a formula as text', async () => {
	await other.execute(refund('csv', 3, { correlation_id: '=HYPERLINK("x")' }));
	const lines = (await reader.get('/inbox/activity.csv?q=csv')).html.trim().split('\r\n');
	expect(lines).toEqual([
		expect.stringMatching(/^at,summary,/),
		expect.stringMatching(/,"'=HYPERLINK\(""x""\)",/),
	]);
});

test('a purged payload leaves the search, and its row stays', async () => {
	const [{ execution_id }] = await listed('q=7782');
	await gateway.cli('audit', 'purge', '--older-than', '1d');
	expect([await orders('q=7782'), await orders('q=7781'), await orders('q=zoe')]).toEqual([
		[],
		[],
		['Zoë'],
	]);
	expect(await listed(`q=${execution_id}`)).toMatchObject([
		{ status: 'completed', decided_by: ['manager'], data: null, context: null },
	]);
});

test('an action that runs once the rule that held it is gone names the rule that let it', async () => {
	const task = { action: 'task', target_service: 'tasks', operation: 'create' };
	const keyed = { ...task, data: { title: 'Call back' }, idempotency_key: 'later' };
	const only = (name, effect) => ({ policy: { rules: [{ name, route: 'tasks.create', effect }] } });
	await reload(gateway, only('never', 'approve'));
	await gateway.agent.execute(keyed);
	await reload(gateway, only('always', 'allow'));
	await gateway.agent.execute(keyed);
	expect(await listed('route=tasks.create')).toMatchObject([
		{ status: 'completed', rule: 'always' },
	]);
});
