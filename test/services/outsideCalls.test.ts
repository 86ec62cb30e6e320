import { brotliCompressSync, gzipSync } from 'node:zlib';
import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { startServer } from '../support/server';

let api, behind, proxy, gateway;
beforeAll(async () => {
	[api, behind, proxy] = await Promise.all([startServer(), startServer(), startServer()]);
	const apis = { near: { base_url: api.url }, far: { base_url: behind.url } };
	const env = { HTTP_PROXY: new URL(proxy.url).host, no_proxy: new URL(api.url).host };
	gateway = await startGateway({ services: { custom_api: { apis } } }, env);
});
afterAll(() => Promise.all([gateway, api, behind, proxy].map((one) => one.close())));

const read = async (name) =>
	(
		await gateway.agent.execute(
			actionOn('custom_api.request', { api: name, method: 'GET', path: '/x' }),
		)
	).body;

test('a call names the gateway, and goes through the proxy unless no_proxy spares it', async () => {
	await Promise.all([read('near'), read('far')]);
	expect([proxy.requests.map(({ url }) => url), behind.requests]).toEqual([
		[`${behind.url}/x`],
		[],
	]);
	expect(api.requests[0].headers['user-agent']).toMatch(/^hermes-gateway\/\d/);
});

test.each([
	['gzip', gzipSync],
	['br', brotliCompressSync],
])('%s is unpacked, but only up to the limit', async (name, pack) => {
	const answerWith = (body) => (_, response) => {
		response.writeHead(200, { 'content-encoding': name }).end(pack(JSON.stringify(body)));
		return 'hang';
	};
	api.respond = answerWith({ id: 7 });
	expect((await read('near')).result.body).toEqual({ id: 7 });
	api.respond = answerWith('x'.repeat(1_100_000));
	expect((await read('near')).status).toBe('failed');
});

test('retries outlast a service that turns calls away for five seconds', async () => {
	const backAt = Date.now() + 5000;
	api.respond = () => ({ status: Date.now() < backAt ? 429 : 200, body: {} });
	expect((await read('near')).status).toBe('completed');
});
