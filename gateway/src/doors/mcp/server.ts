import {
	createMcpHandler,
	isLegacyRequest,
	ProtocolError,
	ProtocolErrorCode,
	Server,
	WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import { textOf } from '../../../../core/json';
import { name, version } from '../../../package.json';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { callTool, listTools } from './tools';

function serverFor(gateway: Gateway, caller: Caller): Server {
	const server = new Server({ name, version }, { capabilities: { tools: {} } });
	server.setRequestHandler('tools/list', async () => ({
		tools: (await listTools(gateway, caller)).map(({ definition }) => definition),
	}));
	// A registered handler never sees arguments that are not an object: they become a protocol error.
	server.fallbackRequestHandler = async ({ method, params }) => {
		if (method !== 'tools/call')
			throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
		const answer = await callTool(gateway, caller, textOf(params?.name), params?.arguments);
		return { content: [{ type: 'text', text: JSON.stringify(answer) }] };
	};
	return server;
}

export async function respond(gateway: Gateway, request: FastifyRequest): Promise<Response> {
	if (Array.isArray(request.body))
		await request.server.checkBatchRate(request, request.body.length);
	const own = Object.entries(request.headers).filter(([header]) => header.startsWith('mcp-'));
	const headers = {
		// The SDK insists on both, although every answer is JSON.
		accept: 'application/json, text/event-stream',
		'content-type': 'application/json',
		...Object.fromEntries(own.map(([header, value]) => [header, textOf(value)])),
	};
	const call = new Request('http://gateway/mcp', { method: 'POST', headers });
	// Our own parser has read the body, so long integers have kept their digits.
	const options = { parsedBody: request.body };
	const server = serverFor(gateway, request.caller);
	if (!(await isLegacyRequest(call, request.body)))
		// The tools' list sends no notices, so there is nothing to subscribe to.
		return createMcpHandler(() => server, { maxSubscriptions: 0 }).fetch(call, options);
	// The SDK's own way of serving revisions before 2026 would answer with a stream.
	const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
	await server.connect(transport);
	return transport.handleRequest(call, options);
}
