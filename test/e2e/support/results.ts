import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../scripts/lib/paths';

/** Where to keep a file for people to look at after the run. */
export function resultPath(name) {
	const folder = join(root, 'test-results', `n8n-${process.env.N8N_VERSION}`);
	mkdirSync(folder, { recursive: true });
	return join(folder, name);
}
