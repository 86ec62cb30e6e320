import { spawn } from 'node:child_process';
import { existsSync, fstatSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Gateway } from '../flows/gateway';
import { callPlane } from '../services/eventforge/plane';
import { planeOf } from '../services/eventforge/settings';

const PASSED_ON = /^(PATH|HOME|NODE_.*|EVENTFORGE_.*)$/;
const LOG_FILE = 'eventforge.log';
const LONGEST_LOG = 1024 * 1024;
const STOP_WITHIN_MS = 3000;

/** A full log starts again, since the last lines are the ones that explain an end. */
function keepLog(file: number, chunk: Buffer): void {
	if (fstatSync(file).size + chunk.length > LONGEST_LOG) ftruncateSync(file);
	writeSync(file, chunk);
}

/** Only for a person at a terminal: an unattended gateway starts no program. */
export async function startEventForge(
	{ config, log, settings }: Gateway,
	stopped: AbortSignal,
): Promise<void> {
	const plane = planeOf(config);
	if (!plane?.auto_start) return;
	if (!process.stdin.isTTY)
		return log.info('EventForge is not started, since serve has no terminal');
	const { status } = await callPlane(plane, 'GET', '/health', undefined, 2000);
	if (status || stopped.aborted) return;
	const bundle =
		plane.bundle_path && resolve(dirname(settings.configFile ?? ''), plane.bundle_path);
	if (!bundle || !existsSync(bundle))
		return log.warn(
			{ bundle },
			"EventForge is down and has no bundle to start. Set services.eventforge.bundle_path to its server's script",
		);

	const env = Object.fromEntries(
		Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)),
	);
	const file = openSync(LOG_FILE, 'a', 0o600);
	// The bundle ends when its stdin closes, so also if the gateway is killed.
	const child = spawn(process.execPath, [bundle], {
		// Not the gateway's folder, where it could load a .env file.
		cwd: dirname(bundle),
		env: { ...env, EVENTFORGE_API_URL: plane.base_url },
		stdio: ['pipe', 'ignore', 'pipe'],
	});
	const fields = { child: child.pid, log: resolve(LOG_FILE) };
	child.on('spawn', () => log.info(fields, 'EventForge was started'));
	child.on('error', (err) => log.error({ err }, 'EventForge could not be started'));
	child.on('exit', (code, signal) => {
		if (!stopped.aborted) log.warn({ ...fields, code, signal }, 'EventForge has ended');
	});
	stopped.addEventListener('abort', () => {
		child.kill();
		setTimeout(() => {
			child.kill('SIGKILL');
			child.stderr.destroy();
		}, STOP_WITHIN_MS).unref();
	});
	child.stderr.on('data', (chunk: Buffer) => {
		try {
			keepLog(file, chunk);
		} catch {
			// A full disk must end neither process.
		}
	});
}
