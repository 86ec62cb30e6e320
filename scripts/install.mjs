// Runs before every npm script, so that each works straight after a clone. It has no
// dependencies, and prints to stderr to keep `npm pack --json` readable.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';

function npm(command, reason) {
	console.error(`${reason} (npm ${command}). This takes a few minutes, once.`);
	const { status } = spawnSync(`npm ${command}`, { shell: true, stdio: [0, 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
}

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') + 5000 < changedAt('package-lock.json')) {
	// Two development packages have install scripts that fail, and none is needed.
	npm('ci --include=dev --ignore-scripts', 'Installing dependencies');
}
