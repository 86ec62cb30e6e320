import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { n8nCliOf, searchPathOf } from './install';
import { freePort } from './port';
import type { Runtime } from './releases';

const START_TIMEOUT_MS = 240_000;

/** Keeps n8n on loopback, away from its vendor's servers, and free of first-run dialogs. */
const LOCAL_SETTINGS = {
	N8N_LISTEN_ADDRESS: '127.0.0.1',
	N8N_SECURE_COOKIE: 'false',
	N8N_DIAGNOSTICS_ENABLED: 'false',
	N8N_DYNAMIC_BANNERS_ENABLED: 'false',
	N8N_PERSONALIZATION_ENABLED: 'false',
	N8N_TEMPLATES_ENABLED: 'false',
	N8N_VERIFIED_PACKAGES_ENABLED: 'false',
	N8N_VERSION_NOTIFICATIONS_ENABLED: 'false',
};

/** An installed n8n, run as a child process with its data and log in one user folder. */
export class N8nProcess {
	/** Set it before the first start to choose one; later starts keep it. */
	port = 0;
	child: ChildProcess | undefined;
	readonly logFile: string;

	constructor(
		readonly runtime: Runtime,
		readonly folder: string,
		readonly env: NodeJS.ProcessEnv = {},
	) {
		mkdirSync(folder, { recursive: true });
		this.logFile = join(folder, 'n8n.log');
		writeFileSync(this.logFile, '');
	}

	get url(): string {
		return `http://127.0.0.1:${this.port}`;
	}

	get log(): string {
		return readFileSync(this.logFile, 'utf8');
	}

	/** Runs any n8n command, such as `worker`, on this instance's data. The caller stops it. */
	async spawn(...args: string[]): Promise<ChildProcess> {
		// The caller's environment is left out: it may point at the user's own n8n database.
		const env = {
			PATH: searchPathOf(this.runtime),
			HOME: this.folder,
			N8N_USER_FOLDER: this.folder,
			N8N_PORT: String(this.port),
			N8N_RUNNERS_BROKER_PORT: String(await freePort()),
			N8N_EDITOR_BASE_URL: this.url,
			[this.runtime.webhookUrlVariable]: this.url,
			// Without it, n8n 3 does not load the node.
			N8N_UNVERIFIED_PACKAGES_ENABLED: 'true',
			...LOCAL_SETTINGS,
			...this.runtime.env,
			...this.env,
		};
		const log = openSync(this.logFile, 'a');
		const child = spawn(this.runtime.node, [n8nCliOf(this.runtime), ...args], {
			env,
			cwd: this.folder,
			stdio: ['ignore', log, log],
		});
		closeSync(log);
		return child;
	}

	async start(): Promise<void> {
		this.port ||= await freePort();
		const earlierLog = this.log.length;
		const child = await this.spawn('start');
		this.child = child;
		const deadline = Date.now() + START_TIMEOUT_MS;
		// The port answers long before workflows are active; this line comes after.
		while (!this.log.includes('Editor is now accessible', earlierLog)) {
			if (child.exitCode !== null || child.signalCode || Date.now() > deadline) {
				await this.stop('SIGKILL');
				throw new Error(`n8n did not start:\n${this.log.slice(earlierLog)}`);
			}
			await sleep(200);
		}
	}

	async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
		if (this.child?.kill(signal)) await once(this.child, 'exit');
	}

	async restart(signal?: NodeJS.Signals): Promise<void> {
		await this.stop(signal);
		await this.start();
	}
}
