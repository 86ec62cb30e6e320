import {
	createMcpHandler,
	isLegacyRequest,
	ProtocolError,
	ProtocolErrorCode,
	Server,
	WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';
import { CONTEXT_HEADER, readContext } from '../../../../core/context';
import { HermesError } from '../../../../core/error';
import { parseJson } from '../../../../core/extract/parse';
import { cutForModel } from '../../../../core/forModel';
import { textOf, type JsonObject } from '../../../../core/json';
import { noteContact } from '../../flows/agentTasks/agentKey';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import { callTool, listTools } from './tools';
import { name, version } from '../../../package.json';

/** From a header, since the model writes all of a call's arguments. */
function contextOf({ headers }: FastifyRequest): JsonObject | undefined {
	// Node reads a header's bytes as Latin-1.
	const text = Buffer.from(textOf(headers[CONTEXT_HEADER.toLowerCase()]), 'latin1').toString();
	const given = parseJson(text || '{}', CONTEXT_HEADER);
	const context = given instanceof HermesError ? given : readContext(given);
	if (context instanceof HermesError)
		throw new HermesError(
			context.code === 'INPUT_TOO_LARGE' ? context.code : 'BAD_REQUEST',
			context.message,
		);
	return context;
}

function serverFor(gateway: Gateway, caller: Caller, context: JsonObject | undefined): Server {
	const server = new Server({ name, version }, { capabilities: { tools: {} } });
	server.setRequestHandler('tools/list', async () => ({
		tools: (await listTools(gateway, caller)).map(({ definition }) => definition),
	}));
	// A registered handler never sees arguments that are not an object: they become a protocol error.
	server.fallbackRequestHandler = async ({ method, params }) => {
		if (method !== 'tools/call')
			throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
		const answer = await callTool(
			gateway,
			caller,
			textOf(params?.name),
			params?.arguments,
			context,
		);
		return { content: [{ type: 'text', text: JSON.stringify(cutForModel(answer)) }] };
	};
	return server;
}

export async function respond(gateway: Gateway, request: FastifyRequest): Promise<Response> {
	if (Array.isArray(request.body))
		await request.server.checkBatchRate(request, request.body.length);
	noteContact(gateway, request.caller);
	const own = Object.entries(request.headers).filter(([header]) => header.startsWith('mcp-'));
	const headers = {
		// The SDK insists on both, although every answer is JSON.
		accept: 'application/json, text/event-stream',
		'content-type': 'application/json',
		...Object.fromEntries(own.map(([header, value]) => [header, textOf(value)])),
	};
	const call = new Request('http://gateway/mcp', { method: 'POST', headers });
	// The SDK gets the body as our own parser read it, so that long integers keep their digits.
	const options = { parsedBody: request.body };
	const server = serverFor(gateway, request.caller, contextOf(request));
	if (!(await isLegacyRequest(call, request.body)))
		// The tools' list sends no notices, so there is nothing to subscribe to.
		return createMcpHandler(() => server, { maxSubscriptions: 0 }).fetch(call, options);
	// The SDK's own way of serving revisions before 2026 would answer with a stream.
	const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
	await server.connect(transport);
	return transport.handleRequest(call, options);
}
