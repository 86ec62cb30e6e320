import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { GatewayProcess } from './lib/gateway';
import { N8nClient } from './lib/n8n/client';
import { installN8n } from './lib/n8n/install';
import { installPackedNode } from './lib/n8n/pack';
import { freePort } from './lib/n8n/port';
import { N8nProcess } from './lib/n8n/process';
import { runtimeOfRunningNode } from './lib/n8n/releases';
import { root } from './lib/paths';
import { saveCredential } from './lib/start/credential';
import { askAboutOrder, loadTutorial } from './lib/start/example';
import { gatewayIn, startSamples } from './lib/start/gateway';
import { remember } from './lib/start/remember';
import { rebuildOnChange } from './lib/start/watch';

const children: Array<GatewayProcess | N8nProcess> = [];

async function exit(status: number): Promise<never> {
	await Promise.all(children.map((child) => child.stop()));
	process.exit(status);
}

async function main(): Promise<void> {
	const options = {
		once: { type: 'boolean' },
		watch: { type: 'boolean' },
		data: { type: 'string', default: join(root, '.hermes') },
	} as const;
	const flags = parseArgs({ options }).values;
	const folder = resolve(flags.data);
	const runtime = runtimeOfRunningNode();
	for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
		process.on(signal, () => exit(flags.once ? 1 : 0));

	mkdirSync(folder, { recursive: true });
	const samples = await startSamples(folder);
	const gateway = await gatewayIn(folder);
	children.push(gateway);
	await gateway.start();
	const apiKey = await remember(join(folder, 'agent-key.json'), () =>
		gateway.createKey('n8n', 'agent'),
	);
	const invitation = await gateway.cli(
		'approvers',
		'invite',
		'--name',
		'Owner',
		'--admin',
		'--json',
	);
	console.log(`
The gateway is running.

Inbox     ${(JSON.parse(invitation) as { url: string }).url}
Shop      ${samples}
Tutorial  ${join(root, 'docs', 'tutorial.md')}
`);

	await installN8n(runtime);
	// A folder for each major version, because n8n 1 cannot open a database that n8n 2 migrated.
	const n8n = new N8nProcess(runtime, join(folder, `n8n-${parseInt(runtime.version)}`));
	n8n.port = await freePort(5678);
	children.push(n8n);
	console.log(`Starting n8n ${runtime.version}.`);
	installPackedNode(n8n.folder);
	await n8n.start();

	const owner = await remember(join(folder, 'owner.json'), () => ({
		email: 'owner@example.com',
		password: `Hermes1-${randomBytes(6).toString('hex')}`,
	}));
	const client = new N8nClient(n8n.url);
	await client.signIn(owner).catch((error: Error) => {
		throw new Error(
			`${error.message}\nIf you changed the sign-in, put it in ${join(folder, 'owner.json')}.`,
		);
	});
	const credentials = {
		hermesApi: await saveCredential(client, 'Local Hermes gateway', 'hermesApi', {
			baseUrl: gateway.url,
			apiKey,
		}),
		openAiApi: await saveCredential(client, 'Scripted model', 'openAiApi', {
			url: `${samples}/v1`,
			apiKey: 'unused',
		}),
	};
	const { own, finished } = await loadTutorial(client, credentials, samples, n8n.folder);
	await askAboutOrder(client, finished).catch((error: Error) => {
		if (flags.once) throw error;
		// The cause may be the user's own config or rules.
		console.error(error.message);
	});
	console.log(`
Workflow  ${n8n.url}/workflow/${own.id}
Finished  ${n8n.url}/workflow/${finished.id}
Sign in   ${owner.email} / ${owner.password}
`);
	if (flags.once) return exit(0);
	console.log(`Press Ctrl-C to stop. Your work is kept in ${folder}.`);
	if (flags.watch)
		await rebuildOnChange(async () => {
			await Promise.all([gateway.stop(), n8n.stop()]);
			installPackedNode(n8n.folder);
			await gateway.start();
			await n8n.start();
		});
}

main().catch((error: Error) => {
	console.error(error.message);
	return exit(1);
});
