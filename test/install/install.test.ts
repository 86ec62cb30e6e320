import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json';
import { installN8n } from '../../scripts/lib/n8n/install';
import { freePort } from '../../scripts/lib/n8n/port';
import { runtimeOfRunningNode } from '../../scripts/lib/n8n/releases';
import { root } from '../../scripts/lib/paths';
import { ended } from '../e2e/support/approvals';
import { startN8n } from '../e2e/support/instance';
import { buildWorkflow, hermes } from '../e2e/support/workflow';
import { createTask } from '../support/actions';
import { startRegistry } from './support/registry';
import { serve, sh } from './support/shell';

const outside = mkdtempSync(join(tmpdir(), 'hermes-install-'));
const nodeTarball = join(outside, `n8n-nodes-hermes-${manifest.version}.tgz`);
const runtime = runtimeOfRunningNode();
let gateway, inGatewayFolder, credential;

beforeAll(async () => {
	process.env.N8N_VERSION = runtime.version;
	await installN8n(runtime);
	for (const flags of ['', '--workspace gateway'])
		await sh(`npm pack ${flags} --pack-destination ${outside}`, root);

	const folder = join(outside, 'gateway');
	const env = { HERMES_PORT: String(await freePort()) };
	mkdirSync(folder);
	inGatewayFolder = (command) => sh(command, folder, env);
	await inGatewayFolder(
		`npm install --ignore-scripts --prefix . ../hermes-gateway-${manifest.version}.tgz`,
	);
	gateway = await serve('npx hermes-gateway serve', folder, '/inbox/invitations/', env);

	const created = await inGatewayFolder('npx hermes-gateway keys create --name n8n --role agent');
	credential = { baseUrl: `http://127.0.0.1:${env.HERMES_PORT}`, apiKey: created.split('\n')[0] };
});
afterAll(async () => {
	await gateway?.stop();
	rmSync(outside, { recursive: true });
});

const printed = (pattern) => pattern.exec(gateway.output)[0];

/** Installs into a new n8n's `nodes` folder, then has that n8n store a task once it is approved. */
async function expectToWork(title, install) {
	const n8n = await startN8n({}, (userFolder) => {
		const folder = join(userFolder, '.n8n', 'nodes');
		mkdirSync(folder, { recursive: true });
		return install(folder).then(() =>
			expect(readdirSync(join(folder, 'node_modules'))).not.toContain('n8n-workflow'),
		);
	});
	try {
		const { client } = n8n;
		const hermesApi = await client.createCredential('Hermes', 'hermesApi', credential);
		const node = hermes({ hermesApi }, { onApprovalRequired: 'requestAndWait' });
		await client.activate(await client.createWorkflow(buildWorkflow([node], 'go')));
		const items = [createTask(title, { requires_approval: true })];
		const { executionId } = await client.callWebhook('go', { items });
		expect((await client.settledExecution(executionId)).status).toBe('waiting');

		const pending = JSON.parse(await inGatewayFolder('npx hermes-gateway approvals list'));
		expect(pending).toMatchObject([{ action: { data: { title } } }]);
		await inGatewayFolder(`npx hermes-gateway approvals approve ${pending[0].id}`);
		expect((await ended(client, executionId)).output('Hermes')).toMatchObject([
			{ status: 'completed', result: { id: expect.stringMatching(/^task_/), title } },
		]);
	} finally {
		await n8n.close();
	}
}

test("the gateway's first start leads to a link that opens its inbox", async () => {
	const link = printed(/http\S+\/inbox\/invitations\/\S+/);
	expect(link.startsWith(credential.baseUrl)).toBe(true);
	expect(await (await fetch(link)).text()).toContain('Sign in');
});

test("the node's tarball holds what n8n loads and the public exports", async () => {
	const files = (await sh(`tar -tzf ${nodeTarball}`, outside)).replace(/^package\//gm, '');
	const isPartOfNode = /^dist\/(nodes\/.+\.(svg|node\.json)|types\/(?!gateway).+\.d\.ts)$/;
	const { main, types, n8n } = manifest;
	expect(files).toContain(types);
	expect(new Set(files.split('\n').filter((file) => !isPartOfNode.test(file)))).toEqual(
		new Set([
			'CHANGELOG.md',
			'LICENSE',
			'README.md',
			'package.json',
			main,
			...n8n.nodes,
			...n8n.credentials,
		]),
	);
});

test('the node installs from its tarball', () =>
	expectToWork('From a tarball', (folder) => sh(`npm install --prefix . ${nodeTarball}`, folder)));

test('the node installs from a git URL', async () => {
	// A repository of its own, so that uncommitted changes are tested too.
	const GIT_DIR = join(outside, 'source.git');
	const commit = 'git -c user.name=test -c user.email=test@example.com commit -qm source';
	await sh(`git init -q && git add -A && ${commit}`, root, { GIT_DIR, GIT_WORK_TREE: root });
	await expectToWork('From git', (folder) =>
		sh(`npx --yes npm@11.19 install --prefix . git+file://${GIT_DIR}`, folder),
	);
});

// Settings > Community Nodes takes another registry only with a paid licence, so this test goes
// through that installer's steps by hand: fetch, unpack, and install with no scripts or dev packages.
test('the node installs by name from a registry', async () => {
	const { url, stop } = await startRegistry(join(outside, 'registry'), nodeTarball);
	await expectToWork('From a registry', async (folder) => {
		const target = join(folder, 'node_modules', manifest.name);
		mkdirSync(target, { recursive: true });
		const tarball = await sh(`npm pack ${manifest.name}@latest --registry ${url} --quiet`, folder);
		await sh(`tar -xzf ${tarball} -C ${target} --strip-components=1`, folder);
		await sh('npm pkg delete devDependencies peerDependencies', target);
		await sh(`npm install --ignore-scripts --install-strategy=shallow --registry ${url}`, target);
	}).finally(stop);
});
