import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { N8nClient, Saved, SavedWorkflow, Workflow } from '../n8n/client';
import { root } from '../paths';
import { remember } from './remember';
import { SHOP_PORT } from './shop';

type Credentials = { hermesApi: Saved; openAiApi: Saved };

const GUARD = 'Hermes Guard';
const QUESTION = 'Where is order 1001?';

function finishedAgent({ hermesApi, openAiApi }: Credentials, shopUrl: string): Workflow {
	const saved = readFileSync(join(root, 'examples/support-agent.json'), 'utf8');
	const example = JSON.parse(
		saved.replaceAll(`http://127.0.0.1:${SHOP_PORT}`, shopUrl),
	) as Workflow;
	for (const node of example.nodes) {
		if (node.name === GUARD) node.credentials = { hermesApi };
		if (node.name === 'Model') node.credentials = { openAiApi };
	}
	return example;
}

/** Where the tutorial starts: the tools hang on the agent itself. */
function withoutGuard(example: Workflow): Workflow {
	const { [GUARD]: toAgent, ...connections } = example.connections;
	return {
		...example,
		name: 'My support agent',
		nodes: example.nodes.filter(({ name }) => name !== GUARD),
		connections: { ...connections, 'Get Order': toAgent, Refund: toAgent },
	};
}

export async function loadTutorial(
	client: N8nClient,
	credentials: Credentials,
	shopUrl: string,
	folder: string,
): Promise<{ own: SavedWorkflow; finished: SavedWorkflow }> {
	const example = finishedAgent(credentials, shopUrl);
	const source = JSON.stringify(example);
	const current = (await client.request<SavedWorkflow[]>('GET', '/workflows')).filter(
		({ isArchived }) => !isArchived,
	);
	const own = await remember(
		join(folder, 'own-agent.json'),
		() => client.createWorkflow(withoutGuard(example)),
		(saved) => current.some(({ id }) => id === saved.id),
	);
	// A copy that the user has edited is kept but not run, since it could now do anything.
	const { workflow: finished } = await remember(
		join(folder, 'support-agent.json'),
		async () => ({ source, workflow: await client.createWorkflow(example) }),
		(saved) =>
			saved.source === source &&
			current.some(({ versionId }) => versionId === saved.workflow.versionId),
	);
	return { own, finished };
}

/** Shows that n8n, the guard, the gateway and the shop reach each other. It changes no order. */
export async function askAboutOrder(client: N8nClient, workflow: SavedWorkflow): Promise<void> {
	const id = await client.chat(workflow, QUESTION);
	const execution = await client.settledExecution(id);
	// Its last node waits for a chat window to take the answer, and none is open.
	if (execution.status === 'waiting') await client.request('POST', `/executions/${id}/stop`, {});
	const answer = execution.error?.message ?? String(execution.output('Agent')[0].output);
	if (!answer.includes('Teapot'))
		throw new Error(`The finished agent could not look up an order: ${answer}`);
	console.log(`The finished agent was asked "${QUESTION}", used the guard, and said: ${answer}`);
}
