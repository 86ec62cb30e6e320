import { keyed, useGateway, verdict } from '../gateway/support/fixture';
import { action } from './storedActions';

const world = useGateway();
const create = (data) =>
	world.agent.execute(keyed(action('reports.create', { title: 'Sales', ...data })));
const render = async (data) => (await create(data)).body.result.text;

test.each([
	[undefined, 'markdown'],
	['MD', 'markdown'],
	[' HTML ', 'html'],
	['csv', 'csv'],
])('format %s can be fetched as %s', async (format, type) => {
	const { id, url, text } = (await create({ format, rows: [{ name: 'Zoë 📦' }] })).body.result;
	expect(url).toBe(`${world.gateway.url}/v1/reports/${id}`);
	const { body, headers } = await world.agent.get(`/v1/reports/${id}`);
	expect(body).toBe(text);
	expect(body).toContain('Zoë 📦');
	expect(headers.get('content-type')).toBe(`text/${type}; charset=utf-8`);
	expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';.* sandbox$/);
});

test("a report needs a key, and not another agent's", async () => {
	const { id, url } = (await create({})).body.result;
	const other = await world.gateway.client('other', 'agent');
	expect((await fetch(url)).status).toBe(401);
	expect((await other.get(`/v1/reports/${id}`)).status).toBe(404);
});

test.each([
	[[{ a: 1 }, { constructor: false, a: null }], 'a,constructor|1,|,false'],
	[[['a'], [1, 2], []], 'a,|1,2|,'],
	[[{ a: [1] }, [2, { b: 3 }], 'x'], 'a,|[1],|2,"{""b"":3}"|x,'],
	[['x', 'y\nz'], 'x|"y\nz"'],
	[[[-5, '-1.5', '-2e-7', '-3%']], '-5,-1.5,-2e-7,-3%'],
	[[{ '=A1': '+1+1', '@x': '-1+1', ' =B': '\t1' }], `'=A1,'@x,' =B|'+1+1,'-1+1,"'\t1"`],
])('%j as CSV', async (rows, lines) => {
	expect(await render({ format: 'csv', rows })).toBe(`${lines}|`.replaceAll('|', '\r\n'));
});

test('a CSV has no place for a body, and says so', async () => {
	const { body } = await create({ format: 'csv', body: 'Hello', rows: [[1]] });
	expect(body.result.unused_fields).toEqual(['body']);
});

test('text stays text in HTML', async () => {
	const tag = '</title><script>a&b</script>';
	const html = await render({ format: 'html', title: tag, body: tag, rows: [{ [tag]: tag }] });
	expect(html).not.toContain('<script');
	expect(html.split('&lt;/title&gt;&lt;script&gt;a&amp;b&lt;/script&gt;')).toHaveLength(6);
});

test('text stays text in Markdown', async () => {
	const body = '- a\r===\n\n1. ![x](https://a.test)\n    <b>';
	const rows = [{ 'a|b': 'x\\|\n`y`', n: -5 }];
	expect((await render({ title: 'A\n# *B*', body, rows })).split('\n')).toEqual([
		'# A \\# \\*B\\*',
		'',
		'\\- a  ',
		'\\===',
		'',
		'1\\. !\\[x\\](https\\://a.test)  ',
		`${'\u00a0'.repeat(4)}&lt;b&gt;`,
		'',
		'| a\\|b | n |',
		'| --- | --- |',
		'| x\\\\\\|<br>\\`y\\` | -5 |',
		'',
	]);
});

test('a long report is left out of the result, and fetched whole', async () => {
	const body = 'x'.repeat(100_000);
	const { id, text } = (await create({ body })).body.result;
	expect(text).toBeNull();
	expect((await world.agent.get(`/v1/reports/${id}`)).body).toBe(`# Sales\n\n${body}\n`);
});

test.each([
	['cells', 413, { rows: Array.from({ length: 20_000 }, (_, n) => ({ [`k${n}`]: 1 })) }],
	['cells', 413, { rows: [Array(20_000).fill(1), ...Array(20_000).fill([])] }],
	['4 MiB', 413, { format: 'html', body: '&'.repeat(900_000) }],
	['markdown, html or csv', 422, { format: 'pdf' }],
	['needs data.rows', 422, { format: 'csv', body: 'Hello' }],
])('a refusal names "%s"', async (cause, status, data) => {
	const reply = await create(data);
	expect(verdict(reply).slice(0, 2)).toEqual([status, 'failed']);
	expect(reply.body.error.message).toContain(cause);
});
