import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { N8nClient, Saved, SavedWorkflow, Workflow } from '../n8n/client';
import { root } from '../paths';
import { remember } from './remember';

type Result = { action: string; status: string; error: { code: string; message: string } | null };

const EXPECTED_OUTCOMES = 'completed, BLOCKED_ACTION, APPROVAL_REQUIRED';

function readExample(name: string, credential: Saved): Workflow {
	const file = join(root, 'examples', `${name}.json`);
	const example = JSON.parse(readFileSync(file, 'utf8')) as Workflow;
	for (const node of example.nodes) {
		if (node.type === 'n8n-nodes-hermes.hermes') node.credentials = { hermesApi: credential };
	}
	return example;
}

/** A copy that the user has edited is kept but not run, since it could now do anything. */
export async function loadExample(
	name: string,
	client: N8nClient,
	credential: Saved,
	folder: string,
): Promise<SavedWorkflow> {
	const example = readExample(name, credential);
	const source = JSON.stringify(example);
	const current = await client.request<SavedWorkflow[]>('GET', '/workflows');
	const { workflow } = await remember(
		join(folder, `${name}.json`),
		async () => ({ source, workflow: await client.createWorkflow(example) }),
		(saved) =>
			saved.source === source &&
			current.some(
				({ versionId, isArchived }) => versionId === saved.workflow.versionId && !isArchived,
			),
	);
	return workflow;
}

/** Prints the results, and throws if they do not tell the example's story. */
export async function runExample(client: N8nClient, workflow: SavedWorkflow): Promise<void> {
	const execution = await client.settledExecution(await client.runManually(workflow, 'Start'));
	if (execution.error) throw new Error(`The example failed: ${execution.error.message}`);

	const results = execution.output('Run the actions') as Result[];
	console.log(`\nRan "${workflow.name}":`);
	for (const { action, status, error } of results) {
		const reason = error ? `${error.code}: ${error.message}` : '';
		console.log(`  ${action.padEnd(16)}${status.padEnd(19)}${reason}`.trimEnd());
	}
	const outcomes = results.map(({ status, error }) => error?.code ?? status).join(', ');
	if (outcomes !== EXPECTED_OUTCOMES) {
		throw new Error(`The example should have given ${EXPECTED_OUTCOMES}.`);
	}
}

/** Leaves an execution asleep, so that there is something to decide in the inbox. Gives its id. */
export async function startWaiting(client: N8nClient, workflow: SavedWorkflow): Promise<string> {
	const id = await client.runManually(workflow, 'Start');
	const { status } = await client.settledExecution(id);
	if (status !== 'waiting')
		throw new Error(`"${workflow.name}" should wait, but ended as ${status}.`);
	console.log(`\n"${workflow.name}" is waiting for your decision in the inbox.`);
	return id;
}
