import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { headersOf } from '../../../scripts/lib/n8n/install';
import { until } from '../../support/until';

// As in a user's terminal, with nothing of the checkout that npm puts there for a script.
const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|HERMES_)/.test(name));
const PATH = process.env.PATH.replace(/[^:]*node_modules[^:]*:/g, '');
const terminal = {
	...Object.fromEntries(inherited),
	...headersOf({ node: process.execPath }),
	PATH,
	JOBS: 'max',
};

/** Gives what the command printed, and rejects if it fails. */
export async function sh(command, cwd, env = {}) {
	return (await promisify(exec)(command, { cwd, env: { ...terminal, ...env } })).stdout.trim();
}

/** Starts a server, and resolves once it has printed `readyText`. */
export async function serve(command, cwd, readyText, env = {}) {
	// In a group of its own, since npx does not pass a signal on.
	const child = spawn(command, { cwd, env: { ...terminal, ...env }, shell: true, detached: true });
	let output = '';
	for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
	await until(() => child.exitCode !== null || output.includes(readyText), 120_000);
	if (child.exitCode !== null) throw new Error(`"${command}" ended:\n${output}`);
	const stop = () => process.kill(-child.pid) && once(child, 'close');
	return { output, stop };
}
