import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { INode } from 'n8n-workflow';
import { completion, type Turn } from '../lib/completion';
import { GatewayProcess } from '../lib/gateway';
import { N8nClient } from '../lib/n8n/client';
import { installN8n } from '../lib/n8n/install';
import { installPackedNode } from '../lib/n8n/pack';
import { N8nProcess } from '../lib/n8n/process';
import { runtimeOfRunningNode } from '../lib/n8n/releases';
import { recordAt, type Call } from './airline';

type Node = {
	name: string;
	type: string;
	typeVersion: number;
	parameters: object;
	credentials?: object;
};
/** One conversation: when the model was asked each time, what it was told last, and the writes. */
export type Played = { askedAt: number[]; told: string; writes: number };
type Play = (turns: Turn[], body?: object, records?: Call) => Promise<Played>;
type Stage = {
	url: string;
	credentials: object;
	deploy(tools: Node[], guard?: Partial<Node>): Promise<Play>;
};

const AI = '@n8n/n8n-nodes-langchain.';
export const fromAi = (name: string, type: string): string =>
	`{{ $fromAI('${name}', '', '${type}') }}`;

export function httpTool(name: string, url: string, fields?: Record<string, string>): Node {
	const parameters = Object.entries(fields ?? {}).map(([field, type]) => ({
		name: field,
		value: `=${fromAi(field, type)}`,
	}));
	const body = fields && { method: 'POST', sendBody: true, bodyParameters: { parameters } };
	return {
		name,
		type: 'n8n-nodes-base.httpRequestTool',
		typeVersion: 4.2,
		parameters: { toolDescription: name, url, ...body },
	};
}

/** A real n8n and gateway, and one server that is both the scripted model and the tools' API. */
export async function onStage<T>(config: string, work: (stage: Stage) => Promise<T>): Promise<T> {
	let now: Played & { turns: Turn[]; records?: Call };
	const server = createServer(async (request, response) => {
		const [sent, path] = [await text(request), decodeURIComponent(request.url ?? '')];
		let body: object | undefined;
		if (path.startsWith('/v1/')) {
			const number = now.askedAt.push(performance.now()) - 1;
			now.told =
				(JSON.parse(sent) as { messages: Array<{ content: string }> }).messages.at(-1)?.content ??
				'';
			body = completion(now.turns[number] ?? 'Done.', number);
		} else
			body =
				request.method === 'POST'
					? { done: ++now.writes }
					: now.records && recordAt(path, now.records);
		response
			.writeHead(body ? 200 : 404, { 'content-type': 'application/json' })
			.end(JSON.stringify(body ?? {}));
	});
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	const runtime = runtimeOfRunningNode();
	await installN8n(runtime);
	console.log(`n8n ${runtime.version} on Node ${process.versions.node}\n`);
	const folder = mkdtempSync(join(tmpdir(), 'hermes-bench-'));
	const [instance, gateway] = [
		new N8nProcess(runtime, folder),
		new GatewayProcess(folder, config, {}),
	];
	try {
		installPackedNode(folder);
		const apiKey = await gateway.createKey('support-agent', 'agent');
		await Promise.all([instance.start(), gateway.start()]);
		const n8n = new N8nClient(instance.url);
		await n8n.signIn({ email: 'owner@example.com', password: `Bench1-${randomUUID()}` });
		const hermesApi = await n8n.createCredential('Hermes', 'hermesApi', {
			baseUrl: gateway.url,
			authType: 'bearerToken',
			apiKey,
		});
		const openAiApi = await n8n.createCredential('Model', 'openAiApi', {
			apiKey: 'unused',
			url: `${url}/v1`,
		});
		const deploy: Stage['deploy'] = async (tools, guard) => {
			const path = randomUUID();
			const links: Array<[object & { name: string }, string, string]> = [
				[
					{
						name: 'Webhook',
						...{
							type: 'n8n-nodes-base.webhook',
							typeVersion: 2,
							webhookId: path,
							parameters: { httpMethod: 'POST', path, responseMode: 'lastNode' },
						},
					},
					'Agent',
					'main',
				],
				[
					{
						name: 'Model',
						...{
							type: `${AI}lmChatOpenAi`,
							typeVersion: 1.2,
							credentials: { openAiApi },
							parameters: { model: { __rl: true, mode: 'id', value: 'scripted' } },
						},
					},
					'Agent',
					'ai_languageModel',
				],
				...tools.map((tool): [Node, string, string] => [
					tool,
					guard ? 'Guard' : 'Agent',
					'ai_tool',
				]),
			];
			if (guard)
				links.push([
					{ name: 'Guard', ...{ type: 'n8n-nodes-hermes.hermesGuard', typeVersion: 1 }, ...guard },
					'Agent',
					'ai_tool',
				]);
			const agent = {
				name: 'Agent',
				type: `${AI}agent`,
				typeVersion: 3,
				parameters: { promptType: 'define', text: 'Work.', options: { maxIterations: 100 } },
			};
			const nodes = [agent, ...links.map(([node]) => node)].map(
				(node) => ({ ...node, id: randomUUID(), position: [0, 0] }) as INode,
			);
			const connections = Object.fromEntries(
				links.map(([{ name }, node, type]) => [
					name,
					{ [type]: [[{ node, type: type as 'main', index: 0 }]] },
				]),
			);
			await n8n.activate(
				await n8n.createWorkflow({
					name: path,
					nodes,
					connections,
					settings: { executionOrder: 'v1' },
				}),
			);
			return async (turns, body = {}, records = undefined) => {
				now = { turns, records, askedAt: [], told: '', writes: 0 };
				await n8n.callWebhook(path, body);
				return now;
			};
		};
		return await work({ url, credentials: { hermesApi }, deploy });
	} finally {
		await Promise.all([instance.stop('SIGKILL'), gateway.stop()]);
		server.close().closeAllConnections();
		rmSync(folder, { recursive: true });
	}
}
