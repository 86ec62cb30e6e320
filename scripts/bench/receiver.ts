// The outside service, in a process of its own. It answers after the milliseconds in its path.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const server = createServer((request, response) => {
	const answer = (): unknown =>
		response.setHeader('content-type', 'application/json').end('{"id":"re_1"}');
	const delay = Number(request.url?.slice(1));
	request.resume().on('end', () => (delay ? setTimeout(answer, delay) : answer()));
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
