import {
	NodeOperationError,
	type IExecuteSingleFunctions,
	type INode,
	type INodeExecutionData,
} from 'n8n-workflow';
import type { HermesResult } from '../../core/result';
import { errorOutputItem } from '../n8nInternals';
import { explain } from './remedies';

export function stopsNode(node: INode, result: HermesResult): boolean {
	const continues = node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail;
	// A tool's thrown error reaches the model as an empty string, so a tool never throws.
	if (continues || node.type.endsWith('Tool')) return false;
	return result.status === 'failed' || result.status === 'unknown';
}

/** Applies the node's On Error setting to one result. */
export function toItem(
	context: IExecuteSingleFunctions,
	node: INode,
	result: HermesResult,
): INodeExecutionData {
	const itemIndex = context.getItemIndex();
	if (stopsNode(node, result)) {
		// n8n replaces a message that names a network error, so the cause goes in the description.
		const { title, remedy } = explain(result);
		throw new NodeOperationError(node, `${result.error?.code}: ${title} [item ${itemIndex}]`, {
			description: `${result.error?.message} ${remedy}`.replace(/</g, '&lt;'),
			itemIndex,
		});
	}
	if (result.success || node.onError !== 'continueErrorOutput' || node.type.endsWith('Tool')) {
		return { json: result, pairedItem: { item: itemIndex } };
	}
	return errorOutputItem(context, result);
}
