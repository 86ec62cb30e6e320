import type { FastifyInstance } from 'fastify';
import type { Socket } from 'node:net';

/** Node's own close also waits for connections that never sent a request, or are kept alive. */
export function waitOnlyForRequestsOnClose(app: FastifyInstance): void {
	const sockets = new Set<Socket>();
	app.server.on('connection', (socket: Socket) => {
		sockets.add(socket.once('close', () => sockets.delete(socket)));
	});
	app.addHook('preClose', async () => {
		for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
	});
	app.addHook('onSend', async (_request, reply) => {
		if (!app.server.listening) reply.header('Connection', 'close');
	});
}
