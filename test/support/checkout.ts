import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { root } from '../../scripts/lib/paths';

const LEFT_OUT = /(^|\/)(\.[^/]*|node_modules|dist|test|test-results)$/;

/** A copy of the source that a test may edit and build. It shares the installed packages. */
export function useCopyOfCheckout() {
	const folder = mkdtempSync(join(tmpdir(), 'hermes-copy-'));
	beforeAll(() => {
		const filter = (path) => !LEFT_OUT.test(relative(root, path));
		cpSync(root, folder, { recursive: true, preserveTimestamps: true, filter });
		for (const path of ['node_modules', 'gateway/node_modules'])
			symlinkSync(join(root, path), join(folder, path));
		// Without a lock file the copy cannot start an install into the shared folder.
		rmSync(join(folder, 'package-lock.json'));
	});
	afterAll(() => rmSync(folder, { recursive: true }));
	return {
		folder,
		run: (line) => spawnSync(line, { cwd: folder, shell: true, encoding: 'utf8' }),
		write(file, text) {
			mkdirSync(dirname(join(folder, file)), { recursive: true });
			writeFileSync(join(folder, file), text);
		},
	};
}
