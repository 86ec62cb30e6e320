import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { ErrorCode, ListToolsRequestSchema, McpError } from '@modelcontextprotocol/sdk/types.js';
import type { FastifyRequest } from 'fastify';
import { textOf } from '../../../../core/json';
import { name, version } from '../../../package.json';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { callTool, listTools } from './tools';

function serverFor(gateway: Gateway, caller: Caller): Server {
	const server = new Server({ name, version }, { capabilities: { tools: {} } });
	server.setRequestHandler(ListToolsRequestSchema, async () => ({
		tools: (await listTools(gateway, caller)).map(({ definition }) => definition),
	}));
	// A registered handler never sees arguments that are not an object: they become a protocol error.
	server.fallbackRequestHandler = async ({ method, params }) => {
		if (method !== 'tools/call') throw new McpError(ErrorCode.MethodNotFound, 'Method not found');
		const answer = await callTool(gateway, caller, textOf(params?.name), params?.arguments);
		return { content: [{ type: 'text', text: JSON.stringify(answer) }] };
	};
	return server;
}

export async function respond(gateway: Gateway, request: FastifyRequest): Promise<Response> {
	if (Array.isArray(request.body))
		await request.server.checkBatchRate(request, request.body.length);
	const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
	await serverFor(gateway, request.caller).connect(transport);
	const protocol = textOf(request.headers['mcp-protocol-version']);
	const headers = {
		// The SDK insists on both, although every answer is JSON.
		accept: 'application/json, text/event-stream',
		'content-type': 'application/json',
		...(protocol && { 'mcp-protocol-version': protocol }),
	};
	// Our own parser has read the body, so long integers have kept their digits.
	return transport.handleRequest(new Request('http://gateway/mcp', { method: 'POST', headers }), {
		parsedBody: request.body,
	});
}
