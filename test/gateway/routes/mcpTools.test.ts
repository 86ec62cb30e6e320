import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { catalog } from '../../../core/catalog';
import { clientFor, startGateway } from '../../support/gateway';
import { everyTool, unportable } from '../../support/modelSchemas';
import { startServer } from '../../support/server';

let api, gateway, tools;
const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
beforeAll(async () => {
	api = await startServer();
	gateway = await startGateway(everyTool(api.url));
	({ tools } = (await gateway.agent.post('/mcp', list)).body.result);
});
afterAll(() => Promise.all([gateway.close(), api.close()]));
const fieldsOf = (name) => tools.find((tool) => tool.name === name).inputSchema.properties;

test('no tool has anything that a model refuses', () => {
	expect(tools).toHaveLength(catalog.size + 4);
	expect(tools.flatMap(({ name, inputSchema }) => unportable(inputSchema, name))).toEqual([]);
	expect(Object.keys(fieldsOf('shop_find'))).toEqual(['data', 'task_token']);
});

test('a field keeps its type, and what cannot be a keyword is said in words', () => {
	expect(fieldsOf('shop_pay')).toMatchObject({
		amount: { type: 'number', maximum: 500, description: 'More than 0' },
		count: { type: 'integer', minimum: 1 },
		level: { type: 'number', description: 'One of 1, 2, 3' },
		via: {
			type: 'object',
			properties: { kind: { enum: ['card', 'bank'] }, iban: { type: 'string' } },
		},
		pair: { items: { type: 'number' } },
	});
});

test('a client of the 2026 revision lists and calls tools, and the whole schema checks', async () => {
	const versionNegotiation = { mode: { pin: '2026-07-28' } };
	const client = new Client({ name: 'test', version: '1' }, { versionNegotiation });
	const requestInit = { headers: { authorization: `Bearer ${gateway.agent.key}` } };
	await client.connect(
		new StreamableHTTPClientTransport(new URL('/mcp', gateway.url), { requestInit }),
	);
	const pay = async (amount) => {
		const { content } = await client.callTool({
			name: 'shop_pay',
			arguments: { amount, unnamed: 'x' },
		});
		return JSON.parse(content[0].text).status;
	};
	expect((await client.listTools()).tools).toEqual(tools);
	expect([await pay(5), await pay(0)]).toEqual(['completed', 'failed']);
	await client.close();
});

test.each([
	['https://pages.example', 403],
	['http://localhost.pages.example', 403],
	['null', 403],
	['http://localhost:6274', 200],
])('the Origin %s gets %s', async (origin, status) => {
	expect((await gateway.agent.post('/mcp', list, { origin })).status).toBe(status);
});

test('a 401 says how to authenticate', async () => {
	const { status, headers } = await clientFor(gateway, 'wrong').post('/mcp', list);
	expect([status, headers.get('www-authenticate')]).toEqual([401, 'Bearer realm="hermes"']);
});
