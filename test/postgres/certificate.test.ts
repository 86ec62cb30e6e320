import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { dropDatabase, newDatabase } from '../support/store';

test("a certificate from the provider's own authority is named as the fault, and sslrootcert mends it", async () => {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-tls-'));
	const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert';
	execFileSync('openssl', request.split(' '), { cwd: folder, stdio: 'ignore' });
	const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
	const database = new URL(newDatabase(folder));
	// As a managed database does, it ends TLS in front of the server.
	const front = createServer((client) =>
		client.once('data', () => {
			client.write('S');
			const secure = new TLSSocket(client, { isServer: true, key, cert });
			const server = connect(Number(database.port), database.hostname);
			secure.on('error', () => undefined).on('close', () => server.destroy());
			secure.pipe(server).pipe(secure);
		}),
	);
	await once(front.listen(0, '127.0.0.1'), 'listening');
	const address = `postgres://hermes@localhost:${front.address().port}${database.pathname}?sslmode=verify-full`;
	const createKey = (HERMES_DATABASE_URL) =>
		new GatewayProcess(folder, {}, { HERMES_DATABASE_URL }).createKey('bot', 'agent');
	try {
		await expect(createKey(address)).rejects.toThrow(
			/certificate that is not trusted.*sslrootcert/,
		);
		expect(await createKey(`${address}&sslrootcert=${join(folder, 'cert')}`)).toMatch(/^hk_/);
	} finally {
		front.close();
		dropDatabase(database.href);
		rmSync(folder, { recursive: true });
	}
});
