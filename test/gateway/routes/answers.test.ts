import { actionOn } from '../../support/actions';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

let api, gateway;
beforeAll(async () => {
	api = await startServer();
	const apis = { shop: { base_url: api.url, honours_idempotency_key: true } };
	const routes = {
		'shop.read': { api: 'shop', method: 'GET', path: '/orders' },
		'shop.pay': { api: 'shop', method: 'POST', path: '/pay', sensitive: false },
	};
	gateway = await startGateway({ services: { custom_api: { apis, routes } } });
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

let calls = 0;
async function run(route, respond) {
	Object.assign(api, { respond, requests: [] });
	return (await gateway.agent.execute(actionOn(route, { order: ++calls }))).body;
}
const bytes = (type, text, encoding) => (_, response) => {
	response.writeHead(200, type ? { 'content-type': type } : {}).end(Buffer.from(text, encoding));
	return 'hang';
};

test('a new id and a next page are in the result, and a cookie is not', async () => {
	const kept = { location: '/orders/7', link: '</orders?page=2>; rel="next"', etag: '"v1"' };
	const headers = { ...kept, 'set-cookie': 'session=1', 'x-token': 'abc' };
	const { result } = await run('shop.pay', () => ({ status: 201, headers, body: {} }));
	expect(result.headers).toEqual(kept);
});

test.each([
	['text/plain; charset=ISO-8859-1', 'Müller', 'latin1', 'Müller'],
	['application/json;Charset="utf-16le"', '{"a":"Müller"}', 'utf16le', { a: 'Müller' }],
	['application/octet-stream', '{"a":"Müller"}', 'utf8', { a: 'Müller' }],
	['', 'Müller', 'utf8', 'Müller'],
])('text of the type "%s" is read', async (type, text, encoding, body) => {
	expect((await run('shop.read', bytes(type, text, encoding))).result.body).toEqual(body);
});

test.each([
	['application/pdf', '%PDF-\xe2\xe3\xcf\xd3'],
	['application/pdf', '%PDF-1.4 plain'],
	['application/vnd.openxmlformats-officedocument.spreadsheetml.sheet', 'PK\x03\x04\xff'],
])('a file of the type %s is described', async (type, text) => {
	const { result } = await run('shop.read', bytes(`${type}; charset=utf-8`, text, 'latin1'));
	expect(result.body).toEqual({ content_type: type, bytes: text.length, note: expect.any(String) });
});

test.each([
	['application/pdf', '{"ok":false,"name":"Müller"}'],
	['text/html; charset=unheard-of', '<html>Sign in</html>'],
])('a refusal of the type %s is no success', async (type, text) => {
	expect((await run('shop.read', bytes(type, text, 'latin1'))).status).toBe('failed');
});

describe('an answer that the API replays', () => {
	const replay = (status) => ({
		status,
		headers: { 'Idempotent-Replayed': 'true' },
		body: { error: { code: 'card_declined' } },
	});
	const after = (lost, answer) => () => (api.requests.length > lost ? answer : 'drop');
	const busy = { status: 503, headers: { 'retry-after': '600' }, body: {} };

	test.each([
		['a retry', after(1, replay(402))],
		['settling', () => (api.requests.length > 1 ? replay(402) : busy)],
	])("is the first call's, when it comes to %s", async (_, respond) => {
		expect(await run('shop.pay', respond)).toMatchObject({
			status: 'failed',
			error: { details: { service_status: 402, service_body: replay(402).body } },
		});
		expect(api.requests).toHaveLength(2);
	});

	test('is unknown if it is a server error, and is not asked for again', async () => {
		const first = { status: 500, body: {} };
		const respond = () => (api.requests.length > 1 ? replay(500) : first);
		expect((await run('shop.pay', respond)).status).toBe('unknown');
		const sent = api.requests.length;
		await expect(until(() => api.requests.length > sent, 2500)).rejects.toThrow();
	});

	test('is needed, since any other refusal of a repeat says nothing', async () => {
		const respond = () => (api.requests.length > 1 ? { status: 402, body: {} } : busy);
		expect((await run('shop.pay', respond)).status).toBe('unknown');
	});
});
