import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { N8nClient, Saved, SavedWorkflow, Workflow } from '../n8n/client';
import { root } from '../paths';
import { remember } from './remember';

type Credentials = { hermesApi: Saved; openAiApi: Saved };

const TOOL = 'n8n-nodes-hermes.hermesTool';
const QUESTION = 'Where is order 1001?';

function finishedAgent({ hermesApi, openAiApi }: Credentials): Workflow {
	const example = JSON.parse(
		readFileSync(join(root, 'examples/support-agent.json'), 'utf8'),
	) as Workflow;
	for (const node of example.nodes) {
		if (node.type === TOOL) node.credentials = { hermesApi };
		if (node.name === 'Model') node.credentials = { openAiApi };
	}
	return example;
}

/** Where the tutorial starts. */
function withoutTools(example: Workflow): Workflow {
	const nodes = example.nodes.filter(({ type }) => type !== TOOL);
	const connections = Object.entries(example.connections).filter(([from]) =>
		nodes.some(({ name }) => name === from),
	);
	return {
		...example,
		name: 'My support agent',
		nodes,
		connections: Object.fromEntries(connections),
	};
}

export async function loadTutorial(
	client: N8nClient,
	credentials: Credentials,
	folder: string,
): Promise<{ own: SavedWorkflow; finished: SavedWorkflow }> {
	const example = finishedAgent(credentials);
	const source = JSON.stringify(example);
	const current = (await client.request<SavedWorkflow[]>('GET', '/workflows')).filter(
		({ isArchived }) => !isArchived,
	);
	const own = await remember(
		join(folder, 'tutorial.json'),
		() => client.createWorkflow(withoutTools(example)),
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

/** Shows that n8n, the node, the gateway and the shop reach each other. It changes no order. */
export async function askAboutOrder(client: N8nClient, workflow: SavedWorkflow): Promise<void> {
	const id = await client.chat(workflow, QUESTION);
	const execution = await client.settledExecution(id);
	// Its last node waits for a chat window to take the answer, and none is open.
	if (execution.status === 'waiting') await client.request('POST', `/executions/${id}/stop`, {});
	const answer = execution.error?.message ?? String(execution.output('Agent')[0].output);
	if (!answer.includes('Teapot'))
		throw new Error(`The finished agent could not look up an order: ${answer}`);
	console.log(`The finished agent was asked "${QUESTION}", and said: ${answer}`);
}
