import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { INodeTypeDescription } from 'n8n-workflow';
import { ENDPOINTS } from '../../../core/api';

const PACKAGE = 'n8n-nodes-bare';
export const BARE_TYPE = `${PACKAGE}.bare`;

const description: INodeTypeDescription = {
	displayName: 'Bare',
	name: 'bare',
	description: 'Posts its input unread',
	group: ['output'],
	version: 1,
	defaults: { name: 'Bare' },
	inputs: ['main'],
	outputs: ['main'],
	credentials: [{ name: 'hermesApi', required: true }],
	requestDefaults: {
		baseURL: '={{ $credentials.baseUrl }}',
		method: 'POST',
		url: ENDPOINTS.execute,
		headers: { Accept: 'application/json', 'Content-Type': 'application/json' },
		body: '={{ $json.output }}',
	},
	properties: [],
};

/** Installs a declarative node with no hooks and no parameters: the least that n8n can do. */
export function installBareNode(userFolder: string): void {
	const folder = join(userFolder, '.n8n', 'nodes', 'node_modules', PACKAGE);
	const manifest = { name: PACKAGE, version: '1.0.0', n8n: { nodes: ['Bare.node.js'] } };
	const source = `exports.Bare = class { description = ${JSON.stringify(description)}; };`;
	mkdirSync(folder, { recursive: true });
	writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
	writeFileSync(join(folder, 'Bare.node.js'), source);
}
