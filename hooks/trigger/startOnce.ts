import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

// Only the first executions of a process can be run twice.
const REMEMBERED_EXECUTIONS = 1000;
const started = new Set<string>();

/**
 * As n8n 1 starts, it takes calls before it runs the executions that its last stop left queued. So
 * it can run a new one as one of those too. That repeat skips the webhook, and must be ended here.
 */
export function startOnce(n8n: IExecuteFunctions): INodeExecutionData[][] {
	const id = n8n.getExecutionId();
	// No error, because n8n would offer to retry it.
	if (started.has(id)) return [[]];
	if (started.size < REMEMBERED_EXECUTIONS) started.add(id);
	return [n8n.getInputData()];
}
