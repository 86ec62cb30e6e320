import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from './n8n/port';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of PostgreSQL's server programs, if it is installed. */
export function findPostgres(): string | undefined {
	const debian = existsSync(DEBIAN)
		? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin'))
		: [];
	return [...debian, ...(process.env.PATH ?? '').split(delimiter)].find((folder) =>
		existsSync(join(folder, 'initdb')),
	);
}

/** A throwaway cluster on loopback. */
export class PostgresProcess {
	port = 0;
	private readonly folder = mkdtempSync(join(tmpdir(), 'hermes-postgres-'));
	private readonly data = join(this.folder, 'data');

	private async run(program: string, ...args: string[]): Promise<void> {
		const programs = findPostgres();
		if (!programs) throw new Error('Install PostgreSQL, or put its initdb on PATH.');
		// PostgreSQL refuses to run as root.
		const asUser = process.getuid?.() === 0 ? ['runuser', '-u', 'nobody', '--'] : [];
		const [command, ...rest] = [...asUser, join(programs, program), ...args];
		await promisify(execFile)(command, rest, { cwd: this.folder });
	}

	/** A later start keeps the data and the port. */
	async start(): Promise<void> {
		if (!this.port) {
			this.port = await freePort();
			if (process.getuid?.() === 0) chmodSync(this.folder, 0o1777);
			await this.run(
				'initdb',
				'-D',
				this.data,
				'-U',
				'hermes',
				'-A',
				'trust',
				'-E',
				'UTF8',
				'--no-locale',
				'--no-sync',
			);
		}
		const settings = `-p ${this.port} -h 127.0.0.1 -k ${this.folder} -N 200`;
		await this.run(
			'pg_ctl',
			'start',
			'-w',
			'-D',
			this.data,
			'-l',
			join(this.folder, 'log'),
			'-o',
			settings,
		);
	}

	/** `immediate` is a crash, which the next start recovers from. */
	async stop(mode: 'fast' | 'immediate' = 'fast'): Promise<void> {
		if (existsSync(join(this.data, 'postmaster.pid')))
			await this.run('pg_ctl', 'stop', '-w', '-D', this.data, '-m', mode);
	}

	/** Gives the URL of a new, empty database. */
	async createDatabase(): Promise<string> {
		const name = `hermes_${randomUUID().slice(0, 8)}`;
		await this.run('createdb', '-h', '127.0.0.1', '-p', String(this.port), '-U', 'hermes', name);
		return `postgres://hermes@127.0.0.1:${this.port}/${name}`;
	}

	async remove(): Promise<void> {
		await this.stop('immediate');
		rmSync(this.folder, { recursive: true });
	}
}
