import { execFileSync, execSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../paths';

/** Puts the package's tarball where n8n keeps community nodes. Uses `dist/` as last built. */
export function installPackedNode(userFolder: string): void {
	const target = join(userFolder, '.n8n', 'nodes', 'node_modules', 'n8n-nodes-hermes');
	rmSync(target, { recursive: true, force: true });
	mkdirSync(target, { recursive: true });
	execSync('npm pack --ignore-scripts --loglevel=error', {
		cwd: root,
		env: { ...process.env, npm_config_pack_destination: target },
	});
	const [tarball] = readdirSync(target);
	execFileSync('tar', ['-xzf', tarball, '--strip-components=1'], { cwd: target });
	rmSync(join(target, tarball));
}
