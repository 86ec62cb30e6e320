import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { N8nClient } from '../../../scripts/lib/n8n/client';
import { installPackedNode } from '../../../scripts/lib/n8n/pack';
import { N8nProcess } from '../../../scripts/lib/n8n/process';
import { findRuntime, releases } from '../../../scripts/lib/n8n/releases';

/** A new n8n of the version under test, with the packed node and a signed-in `client`. */
export async function startN8n(env = {}, installNode = installPackedNode) {
	const release = releases.find(({ version }) => version === process.env.N8N_VERSION);
	if (!release) throw new Error('Run these tests with "npm run test:e2e".');
	const folder = mkdtempSync(join(tmpdir(), 'hermes-n8n-'));
	const instance = new N8nProcess(findRuntime(release), folder, env);
	const close = async () => {
		await instance.stop('SIGKILL');
		rmSync(folder, { recursive: true });
	};
	try {
		await installNode(folder);
		await instance.start();
		const client = new N8nClient(instance.url);
		await client.signIn({ email: 'owner@example.com', password: `Test1-${randomUUID()}` });
		return Object.assign(instance, { client, close });
	} catch (error) {
		await close();
		throw error;
	}
}
