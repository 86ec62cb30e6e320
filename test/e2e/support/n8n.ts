import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { N8nClient } from '../../../scripts/lib/n8n/client';
import { buildWorkflow } from './workflow';

const shared = JSON.parse(process.env.HERMES_SHARED_N8N);

/** The n8n that all test files share. A test that restarts n8n needs `startN8n` instead. */
export const n8n = new N8nClient(shared.url, shared.cookie);

export const n8nLogFile = shared.logFile;
export const n8nLog = () => readFileSync(n8nLogFile, 'utf8');

/** For an HTTPS server that the shared n8n trusts. */
export const trustedTls = () => ({ key: shared.key, cert: readFileSync(shared.certificate) });

export const API_KEY = 'e2e-key-5f0c1d9a7b3e';

/** Saves a Hermes credential, and gives the `credentials` of a node that uses it. */
export async function hermesCredentials(baseUrl, fields = {}, client = n8n) {
	const data = { baseUrl, authType: 'bearerToken', apiKey: API_KEY, ...fields };
	return { hermesApi: await client.createCredential('Hermes', 'hermesApi', data) };
}

/** Activates a workflow of these nodes. Its `run(items)` gives the ended or waiting execution. */
export async function deploy(nodes, client = n8n) {
	const path = randomUUID();
	const workflow = await client.createWorkflow(buildWorkflow(nodes, path));
	await client.activate(workflow);
	const start = async (items = [{}]) => (await client.callWebhook(path, { items })).executionId;
	const run = async (items) => client.settledExecution(await start(items));
	return { ...workflow, start, run };
}

export const run = async (nodes, items) => (await deploy(nodes)).run(items);
