import { NodeOperationError, type INode, type INodeExecutionData } from 'n8n-workflow';
import type { HermesResult } from '../../../core/result';
import { explain } from './remedies';

export function stopsNode(node: INode, result: HermesResult): boolean {
	const continues = node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail;
	// A tool's thrown error reaches the model as an empty string, so a tool never throws.
	if (continues || node.type.endsWith('Tool')) return false;
	return result.status === 'failed' || result.status === 'unknown';
}

/** Applies the node's On Error setting to one result. */
export function toItem(node: INode, result: HermesResult, itemIndex: number): INodeExecutionData {
	const pairedItem = { item: itemIndex };
	if (stopsNode(node, result)) {
		// n8n replaces a message that names a network error, so the cause goes in the description.
		const { title, remedy } = explain(result);
		throw new NodeOperationError(node, `${result.error?.code}: ${title} [item ${itemIndex}]`, {
			description: `${result.error?.message} ${remedy}`.replace(/</g, '&lt;'),
			itemIndex,
		});
	}
	if (result.success || node.onError !== 'continueErrorOutput' || node.type.endsWith('Tool')) {
		return { json: result, pairedItem };
	}
	// n8n 2 sends an item to the error output if these are its only keys.
	const json = { error: result.error?.code, message: result.error?.message, details: result };
	return { json, pairedItem };
}

/**
 * n8n 1 takes no `details` key for an error, but does take `item.error`. That would wipe the JSON,
 * so it is hidden from the copy that n8n makes of an error item whose node has an input.
 */
export function markForErrorOutput(item: INodeExecutionData): INodeExecutionData {
	if ('success' in item.json) return item;
	return Object.defineProperty(item, 'error', { value: { message: item.json.message } });
}
