// Runs before every npm script, so that each works straight after a clone. It has no
// dependencies, and prints to stderr to keep `npm pack --json` readable.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

const nodePrefix = dirname(dirname(process.execPath));
const includes = join(nodePrefix, 'include');
// The SQLite driver must be compiled for the Node that is running, whatever npm's config names.
const ownHeaders = existsSync(join(includes, 'node', 'node.h'))
	? { npm_config_nodedir: nodePrefix, CPATH: includes }
	: {};

function npm(command, reason) {
	console.error(`${reason} (npm ${command}). This takes a few minutes, once.`);
	const env = { ...process.env, ...ownHeaders, JOBS: 'max' };
	const { status } = spawnSync(`npm ${command}`, { shell: true, env, stdio: [0, 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const driverLoads = () =>
	spawnSync(process.execPath, ['-e', 'require("better-sqlite3")(":memory:")']).status === 0;

if (changedAt('node_modules/.package-lock.json') + 5000 < changedAt('package-lock.json')) {
	// Two development packages have install scripts that fail, and only SQLite needs its own.
	npm('ci --include=dev --ignore-scripts', 'Installing dependencies');
}
if (!driverLoads()) npm('rebuild better-sqlite3', `Building SQLite for Node ${process.version}`);
