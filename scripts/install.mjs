// Runs before every npm script, so that each works straight after a clone. It has no
// dependencies, and prints to stderr to keep `npm pack --json` readable.
import { spawnSync } from 'node:child_process';
import { existsSync, rmSync, statSync } from 'node:fs';

// `--running` installs the gateway's workspace alone, which also lists what building and starting load.
const onlyRunning = process.argv.includes('--running');

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale =
	changedAt('node_modules/.package-lock.json') + 5000 < changedAt('package-lock.json');
const lacksTools = !onlyRunning && !existsSync('node_modules/typescript');

if (isStale || lacksTools) {
	console.error(
		onlyRunning
			? 'Installing what Hermes needs to run. This takes up to a minute, once.'
			: 'Installing the development tools. This takes a few minutes, once.',
	);
	// As `npm ci` would, but npm 10's refuses a lock file from which npm 11 left out optional peers.
	rmSync('node_modules', { recursive: true, force: true });
	// Two development packages have install scripts that fail, and none is needed.
	const command = 'npm install --no-save --include=dev --ignore-scripts';
	// The SQLite driver names Node 22, and npm's warning about that would be the first thing to read.
	const scope = onlyRunning ? '--workspace gateway --loglevel=error' : '';
	const { status } = spawnSync(`${command} ${scope}`, { shell: true, stdio: [0, 2, 2] });
	process.exitCode = status ?? 1;
}
