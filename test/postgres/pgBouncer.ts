import { spawn } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../scripts/lib/n8n/port';

/** PgBouncer in transaction mode, in front of every database of the cluster that `url` is in. */
export async function startPgBouncer(url) {
	const [folder, port] = [mkdtempSync(join(tmpdir(), 'hermes-pgbouncer-')), await freePort()];
	const settings = join(folder, 'pgbouncer.ini');
	chmodSync(folder, 0o755);
	writeFileSync(
		settings,
		`[databases]
* = host=127.0.0.1 port=${new URL(url).port} user=hermes
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
max_client_conn = 500
log_connections = 0
log_disconnections = 0
`,
	);
	// It refuses to run as root. Debian keeps it off an ordinary user's PATH.
	const asUser = process.getuid() === 0 ? ['-u', 'nobody'] : [];
	const child = spawn('pgbouncer', [...asUser, settings], {
		env: { PATH: `${process.env.PATH}:/usr/sbin` },
	});
	await new Promise((resolve, reject) => {
		child.stderr.on('data', (line) => String(line).includes('process up') && resolve());
		child.on('error', reject).on('exit', () => reject(new Error('PgBouncer did not start.')));
	});
	return {
		through: (direct) => Object.assign(new URL(direct), { port }).href,
		stop() {
			child.kill('SIGQUIT');
			rmSync(folder, { recursive: true });
		},
	};
}
