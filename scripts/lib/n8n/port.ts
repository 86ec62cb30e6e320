import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

/** The preferred loopback port if nothing listens on it, else any free one. */
export async function freePort(preferred = 0): Promise<number> {
	const server = createServer().listen(preferred, '127.0.0.1');
	try {
		await once(server, 'listening');
	} catch (error) {
		if (preferred === 0) throw error;
		return freePort();
	}
	const { port } = server.address() as AddressInfo;
	await once(server.close(), 'close');
	return port;
}
