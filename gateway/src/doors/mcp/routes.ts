import type { FastifyInstance, FastifyRequest } from 'fastify';
import { HermesError } from '../../../../core/error';
import type { Gateway } from '../../flows/gateway';
import { publicUrlOf } from '../../platform/settings';

/** Only a browser sends an Origin. Its Host proves nothing, since a name can be pointed at us. */
async function checkOrigin({ headers: { origin }, server }: FastifyRequest): Promise<void> {
	if (origin === undefined || origin === new URL(publicUrlOf(server.gateway.settings)).origin)
		return;
	if (/^https?:\/\/(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$/.test(origin)) return;
	throw new HermesError('FORBIDDEN', 'A web page on another site may not call /mcp.');
}

/** Stateless: each request has a server of its own, and there is no stream or session. */
export function mcpRoutes(app: FastifyInstance, gateway: Gateway): void {
	const config = { role: 'agent' } as const;
	app.post(
		'/mcp',
		{ config, onRequest: checkOrigin, schema: { summary: 'The routes as MCP tools' } },
		async (request) =>
			// Loaded on first use, since the SDK is a tenth of each start.
			(await import('./server')).respond(gateway, request),
	);
	app.route({
		method: ['GET', 'HEAD', 'DELETE'],
		url: '/mcp',
		onRequest: checkOrigin,
		config,
		schema: { hide: true },
		handler: (_request, reply) => reply.code(405).header('Allow', 'POST').send(),
	});
}
