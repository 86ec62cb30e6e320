import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { GatewayProcess } from './lib/gateway';
import { N8nClient } from './lib/n8n/client';
import { installN8n } from './lib/n8n/install';
import { installPackedNode } from './lib/n8n/pack';
import { freePort } from './lib/n8n/port';
import { N8nProcess } from './lib/n8n/process';
import { runtimeOfRunningNode } from './lib/n8n/releases';
import { root } from './lib/paths';
import { saveCredential } from './lib/start/credential';
import { loadExample, runExample, startWaiting } from './lib/start/example';
import { remember } from './lib/start/remember';
import { rebuildOnChange } from './lib/start/watch';

const stateFolder = join(root, '.hermes');
const children: Array<GatewayProcess | N8nProcess> = [];

async function exit(status: number): Promise<never> {
	await Promise.all(children.map((child) => child.stop()));
	process.exit(status);
}

async function gatewayWithSavedConfig(): Promise<GatewayProcess> {
	const file = join(stateFolder, 'hermes.yaml');
	const config = existsSync(file) ? readFileSync(file, 'utf8') : {};
	// The config may name the user's own variables, such as an API's token.
	const env = Object.entries(process.env).filter(([name]) => !name.startsWith('HERMES_'));
	const HERMES_PORT = String(await freePort(7700));
	return new GatewayProcess(stateFolder, config, { ...Object.fromEntries(env), HERMES_PORT });
}

async function main(): Promise<void> {
	const options = { once: { type: 'boolean' }, watch: { type: 'boolean' } } as const;
	const flags = parseArgs({ options }).values;
	const runtime = runtimeOfRunningNode();
	await installN8n(runtime);

	const gateway = await gatewayWithSavedConfig();
	// A folder for each major version, because n8n 1 cannot open a database that n8n 2 migrated.
	const n8n = new N8nProcess(runtime, join(stateFolder, `n8n-${parseInt(runtime.version)}`));
	n8n.port = await freePort(5678);
	children.push(gateway, n8n);
	const restart = async (): Promise<void> => {
		await Promise.all([gateway.stop(), n8n.stop()]);
		installPackedNode(n8n.folder);
		await gateway.start();
		await n8n.start();
	};
	for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
		process.on(signal, () => exit(flags.once ? 1 : 0));
	console.log(`Starting the gateway and n8n ${runtime.version}.`);
	await restart();

	const owner = await remember(join(stateFolder, 'owner.json'), () => ({
		email: 'owner@example.com',
		password: `Hermes1-${randomBytes(6).toString('hex')}`,
	}));
	const apiKey = await remember(join(stateFolder, 'agent-key.json'), () =>
		gateway.createKey('n8n', 'agent'),
	);
	const client = new N8nClient(n8n.url);
	await client.signIn(owner).catch((error: Error) => {
		throw new Error(`${error.message}\nIf you changed the sign-in, put it in .hermes/owner.json.`);
	});
	const credential = await saveCredential(client, gateway.url, apiKey);
	const example = await loadExample('quick-start', client, credential, n8n.folder);
	const waiting = await loadExample('ask-and-wait', client, credential, n8n.folder);
	const executionId = await runExample(client, example)
		.then(() => startWaiting(client, waiting))
		.catch((error: Error) => {
			if (flags.once) throw error;
			// The cause may be a setting that can only be put right in the editor.
			console.error(error.message);
			return '';
		});

	const invitation = await gateway.cli('approvers', 'invite', '--name', 'Owner', '--json');
	console.log(`
Inbox      ${(JSON.parse(invitation) as { url: string }).url}
Execution  ${n8n.url}/workflow/${waiting.id}/executions/${executionId}
Editor     ${n8n.url}/workflow/${example.id}
Sign in    ${owner.email} / ${owner.password}
Gateway    ${gateway.url}
`);
	if (flags.once) return exit(0);
	console.log('Press Ctrl-C to stop. Your workflows are kept in .hermes/.');
	if (flags.watch) await rebuildOnChange(restart);
}

main().catch((error: Error) => {
	console.error(error.message);
	return exit(1);
});
