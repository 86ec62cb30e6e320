import { startGateway } from '../../support/gateway';
import { until } from '../../support/until';
import { read, task, verdict } from '../support/fixture';

const LARGE = 'x'.repeat(900_000);
const PER_MINUTE = 200;

let gateway;
beforeAll(async () => {
	const services = {
		custom_api: {
			// Only dry runs name it.
			apis: { billing: { base_url: 'http://127.0.0.1:9' } },
			routes: { 'billing.order': { api: 'billing', method: 'GET', path: '/orders/{order_id}' } },
		},
		webhooks: { allowed_hosts: ['127.0.0.1'], secret: `whsec_${'a'.repeat(32)}` },
	};
	const clock = JSON.stringify(require.resolve('../../support/movedClock.cjs'));
	gateway = await startGateway(
		{ services, requests: { per_minute: PER_MINUTE } },
		{ NODE_OPTIONS: `--require ${clock} --max-old-space-size=256` },
	);
});
afterAll(() => gateway.close());

const action = (route, data) => {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data };
};

/** The ids on each page. */
async function pagesOf(readPage) {
	const pages = [];
	let cursor = '';
	do {
		const page = await readPage(cursor);
		pages.push((page.data ?? page.tasks).map(({ id }) => id));
		cursor = page.next_cursor;
	} while (cursor);
	return pages;
}
const listed = (path) =>
	pagesOf(
		async (cursor) => (await gateway.agent.get(`${path}${cursor && `&cursor=${cursor}`}`)).body,
	);

test('each call of an MCP batch counts, and a batch that does not fit runs nothing', async () => {
	const client = await gateway.client('batcher', 'agent');
	const batch = async (length, title) => {
		const calls = Array.from({ length }, (_, id) => ({
			jsonrpc: '2.0',
			id,
			...(id === 0
				? { method: 'tools/call', params: { name: 'create_task', arguments: { title } } }
				: { method: 'ping' }),
		}));
		return client.post('/mcp', calls);
	};
	expect((await batch(100, 'first')).body).toHaveLength(100);
	expect((await batch(50, 'second')).body).toHaveLength(50);
	const refused = await batch(51, 'refused');
	expect([refused.status, refused.body.error?.code]).toEqual([429, 'RATE_LIMITED']);
	expect(refused.headers.get('retry-after')).toMatch(/^\d+$/);
	expect((await batch(49, 'last')).body).toHaveLength(49);
	expect((await client.get('/v1/executions')).status).toBe(429);
	const { data } = (await gateway.approver.get('/v1/executions')).body;
	expect(data.map(({ action }) => action.data.title)).toEqual(['last', 'second', 'first']);
});

describe('large records', () => {
	const fiveTimes = async (make) => {
		for (let index = 0; index < 5; index++) expect((await make(index)).status).toBeLessThan(300);
	};
	const expectPages = (pages, lengths) => {
		expect(pages.map((page) => page.length)).toEqual(lengths);
		expect(pages.flat()).toEqual([...new Set(pages.flat())].sort().reverse());
	};
	const large = (index) => task({ title: `${index}${LARGE}` });

	test('come in smaller pages, each of them once', async () => {
		await fiveTimes((index) => gateway.agent.execute(large(index)));
		// Each holds its text twice, in the action and in the result.
		expectPages(await listed('/v1/executions?limit=50'), [1, 1, 1, 1, 1]);
		const todos = await pagesOf(
			async (cursor) => (await gateway.agent.execute(action('tasks.list', { cursor }))).body.result,
		);
		expectPages(todos, [2, 2, 1]);
	});

	test('all expire, and are all verified and replayed', async () => {
		await fiveTimes((index) => gateway.agent.post('/v1/approvals', large(index + 5)));
		expectPages(await listed('/v1/approvals?status=pending'), [2, 2, 1]);
		await gateway.clock.advance(25 * 3_600_000);
		expectPages(await listed('/v1/approvals?status=expired'), [2, 2, 1]);
		// Three calls of the batches, five tasks, three lists and five requests.
		expect(JSON.parse(await gateway.cli('policy', 'replay')).judged).toBe(16);
		await until(() => gateway.cli('audit', 'verify').catch(() => false));
		const exported = await gateway.cli('audit', 'export');
		expect(exported.match(/"approval\.expired"/g)).toHaveLength(5);
	});
});

test.each([
	['a repeated name', read({ query: { ['n'.repeat(20_000)]: Array(20_000).fill(1) } })],
	['a path', read({ path: `/${'a'.repeat(70_000)}` })],
	['a path once it is escaped', read({ path: `/${'é'.repeat(20_000)}` })],
	['a webhook', action('webhooks.deliver', { url: `http://127.0.0.1:9/${'a'.repeat(70_000)}` })],
	// A quadratic look at these spaces would take many minutes.
	['a placeholder', action('billing.order', { order_id: `${' '.repeat(900_000)}7` })],
])('an address that is too long is refused: %s', async (_, tooLong) => {
	const [, , code] = verdict(await gateway.agent.post('/v1/actions/dry-run', tooLong));
	expect(code).toBe('INPUT_TOO_LARGE');
});

test('a long address within the limit is built whole', async () => {
	const long = read({ path: '/a?b=1', query: { id: Array(9000).fill('a b') } });
	const { body } = await gateway.agent.post('/v1/actions/dry-run', long);
	expect(JSON.stringify(body)).toContain(`/a?b=1${'&id=a+b'.repeat(9000)}"`);
});
