import type { IExecuteSingleFunctions, INode } from 'n8n-workflow';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import type { Json, JsonObject } from '../../../core/json';

/** The service under which another node's tool call is reviewed. */
export const TOOL_SERVICE = 'n8n_tool';

export function isHumanReview(node: INode): boolean {
	return node.type.endsWith('HitlTool');
}

/** As a Human Review channel, the node's action is the call that the agent wants to make. */
export function toolCallOf(context: IExecuteSingleFunctions): JsonObject | HermesError {
	const name = context.evaluateExpression('{{ $tool.name }}', 0) as string;
	const given = context.evaluateExpression('{{ $tool.parameters }}', 0) as Json;
	const data = typeof given === 'string' ? parseJson(given, "The tool's input") : given;
	if (data instanceof HermesError) return data;
	const metadata = { message: String(context.getNodeParameter('message', '')) };
	return { action: name, target_service: TOOL_SERVICE, operation: name, data, metadata };
}
