import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gatewayCli } from './paths';

/** The built `hermes-gateway` command, run as a child process with its files in one folder. */
export class GatewayProcess {
	/** The file that Node runs. Tests put a copy here that starts faster. */
	static command = gatewayCli;
	url = '';
	log = '';
	child: ChildProcess | undefined;
	readonly env: NodeJS.ProcessEnv;
	readonly configFile: string;

	constructor(
		readonly folder: string,
		config: object | string = {},
		env: NodeJS.ProcessEnv = {},
	) {
		mkdirSync(folder, { recursive: true });
		this.configFile = join(folder, 'hermes.yaml');
		this.writeConfig(config);
		this.env = {
			PATH: process.env.PATH,
			HERMES_PORT: '0',
			HERMES_CONFIG: this.configFile,
			HERMES_DATABASE_URL: join(folder, 'hermes.sqlite'),
			...env,
		};
	}

	writeConfig(config: object | string): void {
		writeFileSync(this.configFile, typeof config === 'string' ? config : JSON.stringify(config));
	}

	/** Resolves to what the command printed; rejects if it exits with an error. */
	async cli(...args: string[]): Promise<string> {
		const options = { env: this.env, cwd: this.folder, maxBuffer: Infinity };
		const words = [GatewayProcess.command, ...args];
		return (await promisify(execFile)(process.execPath, words, options)).stdout;
	}

	async createKey(name: string, role: string, ...flags: string[]): Promise<string> {
		const args = ['keys', 'create', '--name', name, '--role', role, '--json', ...flags];
		return (JSON.parse(await this.cli(...args)) as { key: string }).key;
	}

	/** A later start listens on the same port. */
	async start(): Promise<void> {
		const child = spawn(process.execPath, [GatewayProcess.command, 'serve'], {
			env: this.env,
			cwd: this.folder,
		});
		this.child = child;
		this.url = await new Promise<string>((resolve, reject) => {
			const read = (chunk: Buffer): void => {
				this.log += chunk.toString();
				// Seldom, since a cut copies all of it, on a core that a benchmark shares with the gateway.
				if (this.log.length > 2_000_000) this.log = this.log.slice(-1_000_000);
				const address = /listening at (http:\/\/[^\s"]+)/.exec(chunk.toString());
				if (address) resolve(address[1]);
			};
			child.stdout.on('data', read);
			child.stderr.on('data', read);
			child.on('close', () => reject(new Error(`The gateway did not start:\n${this.log}`)));
		});
		this.env.HERMES_PORT = new URL(this.url).port;
	}

	async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
		if (this.child?.kill(signal)) await once(this.child, 'exit');
	}
}
