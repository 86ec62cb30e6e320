import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * A loopback HTTP server that records requests. `respond(request, response)` returns
 * `{ status?, headers?, body? }`, or 'drop' to cut the connection, or 'hang' to never answer.
 */
export async function startServer(respond = () => ({ body: { ok: true } })) {
	const state = { requests: [], respond, url: '', close };
	const server = createServer(async (incoming, response) => {
		const text = Buffer.concat(await incoming.toArray().catch(() => [])).toString();
		// A proxy is given the whole address.
		const url = URL.parse(incoming.url) ?? new URL(`http://loopback${incoming.url}`);
		const request = {
			method: incoming.method,
			url: incoming.url,
			path: url.pathname,
			query: Object.fromEntries(url.searchParams),
			headers: incoming.headers,
			text,
			body:
				text && incoming.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined,
		};
		state.requests.push(request);
		const reply = await state.respond(request, response);
		if (reply === 'hang') return;
		if (reply === 'drop') return void incoming.socket.destroy();
		const isText = typeof reply.body === 'string';
		response.writeHead(reply.status ?? 200, {
			'content-type': isText ? 'text/html' : 'application/json',
			...reply.headers,
		});
		response.end(isText ? reply.body : JSON.stringify(reply.body));
	});
	async function close() {
		server.close();
		server.closeAllConnections();
		await once(server, 'close');
	}
	await once(server.listen(0, '127.0.0.1'), 'listening');
	state.url = `http://127.0.0.1:${server.address().port}`;
	return state;
}

/** The address of a server that has just been closed. */
export async function closedUrl() {
	const server = await startServer();
	await server.close();
	return server.url;
}
