import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../flows/gateway';

/** Stateless: each request has a server of its own, and there is no stream or session. */
export function mcpRoutes(app: FastifyInstance, gateway: Gateway): void {
	const config = { role: 'agent' } as const;
	app.post('/mcp', { config, schema: { summary: 'The routes as MCP tools' } }, async (request) =>
		// Loaded on first use, since the SDK is a tenth of each start.
		(await import('./server')).respond(gateway, request),
	);
	app.route({
		method: ['GET', 'HEAD', 'DELETE'],
		url: '/mcp',
		config,
		schema: { hide: true },
		handler: (_request, reply) => reply.code(405).header('Allow', 'POST').send(),
	});
}
