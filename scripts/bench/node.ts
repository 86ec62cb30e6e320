import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { N8nClient, type Saved } from '../lib/n8n/client';
import { installN8n } from '../lib/n8n/install';
import { installPackedNode } from '../lib/n8n/pack';
import { N8nProcess } from '../lib/n8n/process';
import { runtimeOfRunningNode } from '../lib/n8n/releases';
import { interleave } from './measure';
import { installBareNode } from './node/bare';
import {
	bareSteps,
	chainSteps,
	hermesSteps,
	requestSteps,
	workflowOf,
	type Step,
} from './node/workflows';

const ROUNDS = 3;
const API_KEY = randomUUID();
const ANSWER = JSON.stringify({ success: true, status: 'completed', result: { id: 'task_1' } });

async function startApi(): Promise<Server> {
	const server = createServer((request, response) => {
		const status = request.headers.authorization === `Bearer ${API_KEY}` ? 200 : 401;
		request.resume().on('end', () => {
			response.writeHead(status, { 'content-type': 'application/json' }).end(ANSWER);
		});
	});
	// The other two open a connection for every item at once, and must not be kept waiting.
	await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
	return server;
}

/** A webhook's answer does not say what went wrong, but its execution does. */
async function explainFailure(n8n: N8nClient, cause: unknown): Promise<never> {
	const { results } = await n8n.request<{ results: Saved[] }>('GET', '/executions?limit=1');
	const { error, runData } = await n8n.settledExecution(results[0].id);
	throw new Error(`${Object.keys(runData).at(-1)} failed: ${error?.message}`, { cause });
}

/** Gives a function that runs `count` items, and tells how long n8n says that the steps took. */
async function deploy(n8n: N8nClient, steps: Step[]): Promise<(count: number) => Promise<number>> {
	const path = randomUUID();
	await n8n.activate(await n8n.createWorkflow(workflowOf(path, steps)));
	return async (count) => {
		const answer = n8n.callWebhook(path, { count }).catch((cause) => explainFailure(n8n, cause));
		const { id } = (await answer) as { id: string };
		const execution = await n8n.settledExecution(id);
		const { name } = steps[steps.length - 1];
		const done = execution.output(name).filter(({ status }) => status === 'completed').length;
		if (done !== count) throw new Error(`${name} completed ${done} of ${count} actions.`);
		return steps.reduce((sum, step) => sum + execution.runData[step.name][0].executionTime, 0);
	};
}

async function compare(n8n: N8nClient, baseUrl: string): Promise<void> {
	await n8n.signIn({ email: 'owner@example.com', password: `Bench1-${randomUUID()}` });
	const connection = { baseUrl, authType: 'bearerToken', apiKey: API_KEY };
	const hermesApi = await n8n.createCredential('Hermes', 'hermesApi', connection);
	const httpBearerAuth = await n8n.createCredential('Key', 'httpBearerAuth', { token: API_KEY });
	const hermes = await deploy(n8n, hermesSteps({ hermesApi }));
	const chain = await deploy(n8n, chainSteps({ httpBearerAuth }, baseUrl));
	const bare = await deploy(n8n, bareSteps({ hermesApi }));

	const request = await deploy(n8n, requestSteps({ httpBearerAuth }, baseUrl));
	const trials = [hermes, chain, bare, request].map((run) => () => run(1000));
	const [hermesMs, chainMs, bareMs, requestMs] = await interleave(ROUNDS, trials);
	const largeMs = (await hermes(10_000)) / 10;

	const row = (name: string, ms: number, otherMs: number, target: number): string =>
		`| ${name} | ${ms.toFixed(0)} | ${otherMs.toFixed(0)} | ${(ms / otherMs).toFixed(2)} | ${target} |`;
	console.log('| Per 1,000 actions | Hermes, ms | The other, ms | Ratio | Target, at most |');
	console.log('|---|---|---|---|---|');
	console.log(row('Against HTTP Request alone', hermesMs, requestMs, 0.7));
	console.log(row('Against Code, If and HTTP Request', hermesMs, chainMs, 0.8));
	console.log(row('Against a bare declarative node', hermesMs, bareMs, 1.5));
	console.log(row('At 10,000 items against 1,000', largeMs, hermesMs, 1.3));
}

export async function benchNode(): Promise<void> {
	const runtime = runtimeOfRunningNode();
	await installN8n(runtime);
	console.log(`n8n ${runtime.version} on Node ${process.versions.node}\n`);
	const n8n = new N8nProcess(runtime, mkdtempSync(join(tmpdir(), 'hermes-bench-')));
	const api = await startApi();
	try {
		installPackedNode(n8n.folder);
		installBareNode(n8n.folder);
		await n8n.start();
		const { port } = api.address() as AddressInfo;
		await compare(new N8nClient(n8n.url), `http://127.0.0.1:${port}`);
	} finally {
		await n8n.stop('SIGKILL');
		api.close();
		rmSync(n8n.folder, { recursive: true });
	}
}
