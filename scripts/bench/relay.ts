// Puts a database some way off: it holds each chunk for half of the round trip, each way.
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

const [port, roundTripMs] = process.argv.slice(2).map(Number);

function pass(from: Socket, to: Socket): void {
	from.setNoDelay(true);
	from.on('data', (chunk) => setTimeout(() => to.write(chunk), roundTripMs / 2));
	from.on('error', () => undefined).on('close', () => setTimeout(() => to.destroy(), roundTripMs));
}

const server = createServer((client) => {
	const database = connect(port, '127.0.0.1');
	pass(client, database);
	pass(database, client);
});
server.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port));
process.on('disconnect', () => process.exit());
