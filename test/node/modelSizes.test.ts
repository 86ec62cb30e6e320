import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { actionOn } from '../support/actions';
import { startGateway } from '../support/gateway';
import { unportable } from '../support/modelSchemas';
import { outputOf, runInEngine } from '../support/node';
import { startServer } from '../support/server';

const sizeOf = (value) => Buffer.byteLength(JSON.stringify(value));
const named = (count, valueOf) =>
	Object.fromEntries(Array.from({ length: count }, (_, at) => valueOf(at)));
const words = { type: 'string', description: 'Größe und Maß. '.repeat(60) };
const links = named(5, (at) => [`link${at}`, { $ref: `#/$defs/part${at}` }]);
const part = { type: 'object', properties: { id: { type: 'integer' }, ...links } };
const schemas = {
	tangled: { ...part, required: ['id'], $defs: named(5, (at) => [`part${at}`, part]) },
	wordy: { description: 'Long. '.repeat(5000), properties: named(80, (at) => [`f${at}`, words]) },
	wide: { properties: named(2000, (at) => [`field${at}`, { type: 'string' }]) },
};
const rows = Array.from({ length: 9000 }, (_, id) => ({ id, text: '注文'.repeat(13) }));

const folder = mkdtempSync(join(tmpdir(), 'hermes-sizes-'));
let api, gateway;
const configOf = (routes) => ({
	services: { custom_api: { apis: { shop: { base_url: api.url } }, routes } },
});
const read = (schema) => ({
	api: 'shop',
	method: 'POST',
	path: '/',
	read_only: true,
	sensitive: false,
	schema,
});
beforeAll(async () => {
	api = await startServer();
	const routes = Object.entries(schemas).map(([name, schema]) => [`shop.${name}`, read(schema)]);
	gateway = await startGateway(configOf(Object.fromEntries(routes)));
});
afterAll(async () => {
	await Promise.all([gateway.close(), api.close()]);
	rmSync(folder, { recursive: true });
});

const mcp = async (method, params) =>
	(await gateway.agent.post('/mcp', { jsonrpc: '2.0', id: 1, method, params })).body.result;
const callTool = async (args) =>
	JSON.parse((await mcp('tools/call', { name: 'shop_tangled', arguments: args })).content[0].text);
async function runNode(parameters, type = 'n8n-nodes-hermes.hermes') {
	const credential = { baseUrl: gateway.url, apiKey: gateway.agent.key };
	return outputOf(await runInEngine({ nodes: [{ parameters, type }], items: [{}], credential }))[0];
}
const execute = (action, type) =>
	runNode({ inputSource: 'manualJson', manualJson: JSON.stringify(action) }, type);
const TOOL = 'n8n-nodes-hermes.hermesTool';

describe('a large schema', () => {
	test('is an MCP tool of at most 20 kB, with its top fields first', async () => {
		const { tools } = await mcp('tools/list');
		expect(Math.max(...tools.map(sizeOf))).toBeLessThanOrEqual(20_000);
		expect(tools.flatMap(({ name, inputSchema }) => unportable(inputSchema, name))).toEqual([]);
		const fieldsOf = (name) => tools.find((tool) => tool.name === name).inputSchema.properties;
		expect(Object.keys(fieldsOf('shop_tangled').link4.properties.link4.properties)).toHaveLength(6);
		expect(Object.keys(fieldsOf('shop_wordy'))).toHaveLength(80);
		expect(Object.keys(fieldsOf('shop_wide'))).toEqual(['data']);
	});

	test('still checks what the model was not shown', async () => {
		const deep = (id) => ({ id: 1, link4: { link4: { link4: { link4: { link4: { id } } } } } });
		expect((await callTool(deep('x'))).error.code).toBe('VALIDATION_ERROR');
		expect((await callTool(deep(2))).status).toBe('completed');
		expect(api.requests.at(-1).body).toEqual(deep(2));
	});

	test.each(Object.keys(schemas))("is as small in the node's prompt: %s", async (name) => {
		const advancedOptions = { includeAgentPrompt: true, allowedActions: `shop.${name}` };
		const { result } = await runNode({ operation: 'getCapabilities', advancedOptions });
		expect(result.agent_prompt).toContain(name);
		expect(Buffer.byteLength(result.agent_prompt)).toBeLessThanOrEqual(20_000);
		expect(sizeOf(result.action_schema)).toBeLessThanOrEqual(20_000);
	});

	test('is as small among the routes that a Hermes tool lists', async () => {
		const { result, note } = await runNode({}, TOOL);
		expect(result.routes.map(({ route }) => route)).toContain('shop.wide');
		expect(Math.max(...result.routes.map(sizeOf))).toBeLessThanOrEqual(20_000);
		expect(note).toBeUndefined();
	});

	test.each([
		[1, schemas.tangled, false],
		[10, schemas.tangled, true],
		[130, {}, true],
	])('check warns of too large a list, with %i routes', async (count, schema, isWarned) => {
		const config = configOf(named(count, (at) => [`shop.route${at}`, read(schema)]));
		const printed = await new GatewayProcess(folder, config).cli('check');
		expect(printed.includes('too much for many models')).toBe(isWarned);
	});
});

describe('a reply of 0.9 MB', () => {
	const action = actionOn('shop.tangled', { id: 1 });
	const doors = [
		['MCP', () => callTool(action.data)],
		['a Hermes tool', () => execute(action, TOOL)],
	];

	test.each(doors)('is cut for a model, and said to be: %s', async (_, call) => {
		api.respond = () => ({ body: { rows, next: 'page-2' } });
		const answer = await call();
		expect(sizeOf(answer)).toBeLessThanOrEqual(50_000);
		expect(answer).toMatchObject({
			success: true,
			is_cut: true,
			note: expect.stringContaining('cut'),
		});
		const { rows: shown, next } = answer.result.body;
		const kept = shown.length - 1;
		expect(kept).toBeGreaterThan(400);
		expect([shown, next]).toEqual([[...rows.slice(0, kept), `… ${9000 - kept} more`], 'page-2']);
	});

	test.each([
		['one text', 200, { text: '😀"'.repeat(140_000) }],
		['many fields', 200, named(50_000, (at) => [`field${at}`, at])],
		['a refusal', 400, { rows }],
	])('is cut if it is %s', async (_, status, body) => {
		api.respond = () => ({ status, body });
		const answer = await callTool(action.data);
		expect(sizeOf(answer)).toBeLessThanOrEqual(50_000);
		expect(answer).toMatchObject({ success: status === 200, is_cut: true });
		expect(JSON.stringify(answer)).not.toMatch(/\\ud83d/);
	});

	test('reaches a workflow whole', async () => {
		api.respond = () => ({ body: { rows } });
		expect((await execute(action)).result.body).toEqual({ rows });
	});
});
