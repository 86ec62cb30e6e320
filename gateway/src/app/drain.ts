import type { FastifyInstance } from 'fastify';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** How long a stop waits for a client that is slow to send or to read. */
const GRACE_MS = 2000;

/**
 * Node's own close also waits for connections that never sent a request, or are kept alive, and it
 * ends the timeout on slow requests.
 */
export function waitOnlyForRequestsOnClose(app: FastifyInstance): void {
	const sockets = new Map<Socket, ServerResponse | undefined>();
	app.server.on('connection', (socket: Socket) => {
		socket.once('close', () => sockets.delete(socket));
		sockets.set(socket, undefined);
	});
	app.server.on('request', ({ socket }: IncomingMessage, response: ServerResponse) => {
		sockets.set(socket, response);
	});
	const dropSlowClients = (): void => {
		for (const [socket, response] of sockets)
			if (!response?.req.complete || response.writableEnded) socket.destroy();
	};
	app.addHook('preClose', async () => {
		for (const socket of sockets.keys()) if (socket.bytesRead === 0) socket.destroy();
		setInterval(dropSlowClients, GRACE_MS).unref();
	});
	app.addHook('onSend', (_request, reply, _payload, done) => {
		if (!app.server.listening) reply.header('Connection', 'close');
		done();
	});
}
