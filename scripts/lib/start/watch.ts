import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../paths';

const SOURCE_FOLDERS = [
	'core',
	'credentials',
	'descriptions',
	'hooks',
	'nodes',
	'schemas',
	'gateway/src',
];

async function build(): Promise<void> {
	const args = [require.resolve('tsx/cli'), 'scripts/build.ts'];
	const [status] = await once(
		spawn(process.execPath, args, { cwd: root, stdio: 'inherit' }),
		'exit',
	);
	if (status !== 0) throw new Error('The build failed. Waiting for the next change.');
}

/** Never resolves. A change made during a rebuild leads to one more. */
export async function rebuildOnChange(restart: () => Promise<void>): Promise<never> {
	let changed = false;
	for (const folder of SOURCE_FOLDERS) {
		watch(join(root, folder), { recursive: true }, (_, file) => {
			if (!file?.endsWith('.generated.json')) changed = true;
		});
	}
	for (;;) {
		await sleep(300);
		if (!changed) continue;
		changed = false;
		console.log('\nA source file changed. Rebuilding.');
		try {
			await build();
			await restart();
			console.log('Restarted. Reload the editor to see the change.');
		} catch (error) {
			console.error((error as Error).message);
		}
	}
}
