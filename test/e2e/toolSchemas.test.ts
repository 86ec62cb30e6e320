import { execFileSync } from 'node:child_process';
import { n8nCliOf } from '../../scripts/lib/n8n/install';
import { findRuntime, releases } from '../../scripts/lib/n8n/releases';
import { startGateway } from '../support/gateway';
import { everyTool, unportable } from '../support/modelSchemas';
import { startServer } from '../support/server';
import { hermesCredentials, run } from './support/n8n';
import { hermes } from './support/workflow';

/** Takes each schema the way that n8n takes it to Vertex, Gemini and OpenAI, in n8n's own Node. */
const CONVERT = `
const { createRequire } = require('node:module');
const follow = (...names) => createRequire(names.reduce(
	(from, name) => createRequire(from).resolve(name + '/package.json'), process.argv[1]));
const nodes = '@n8n/n8n-nodes-langchain';
const { convertJsonSchemaToZod } = follow(nodes)('./dist/utils/schemaParsing.js');
const vertex = follow(nodes, '@langchain/google-vertexai', '@langchain/google-gauth');
const { schemaToGeminiParameters } = vertex('@langchain/google-common/utils');
const genai = follow(nodes, '@langchain/google-genai')('./dist/utils/zod_to_genai_parameters.cjs');
const { toJsonSchema } = follow(nodes)('@langchain/core/utils/json_schema');
const schemas = JSON.parse(require('node:fs').readFileSync(0, 'utf8')).map(convertJsonSchemaToZod);
console.log(JSON.stringify(schemas.map((schema) => ({
	vertex: schemaToGeminiParameters(schema),
	gemini: genai.schemaToGenerativeAIParameters(schema),
	openAi: toJsonSchema(schema),
}))));`;

let api, gateway;
beforeAll(async () => {
	api = await startServer();
	gateway = await startGateway(everyTool(api.url));
});
afterAll(() => Promise.all([gateway.close(), api.close()]));

test("every tool, and action_schema, passes n8n's converters", async () => {
	const list = await gateway.agent.post('/mcp', { jsonrpc: '2.0', id: 1, method: 'tools/list' });
	const schemas = list.body.result.tools.map(({ inputSchema }) => inputSchema);
	const credentials = await hermesCredentials(gateway.url, { apiKey: gateway.agent.key });
	for (const allowedActions of ['', 'shop.pay', 'tasks.*']) {
		const advancedOptions = { includeAgentPrompt: true, extraServices: 'shop', allowedActions };
		const help = await run([
			hermes(credentials, { operation: 'getCapabilities', advancedOptions }),
		]);
		schemas.push(help.output('Hermes')[0].result.action_schema);
	}
	const runtime = findRuntime(releases.find(({ version }) => version === process.env.N8N_VERSION));
	const input = JSON.stringify(schemas);
	const converted = JSON.parse(
		execFileSync(runtime.node, ['-e', CONVERT, n8nCliOf(runtime)], { input }),
	);

	expect(converted).toHaveLength(schemas.length);
	for (const { vertex, gemini, openAi } of converted) {
		expect([...unportable(vertex), ...unportable(gemini)]).toEqual([]);
		expect(unportable(openAi, '', ['additionalProperties', '$schema'])).toEqual([]);
	}
});
