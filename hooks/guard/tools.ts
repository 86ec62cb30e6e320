// The tools that hang on the guard.
import { NodeConnectionTypes, type INode } from 'n8n-workflow';
import { zodToJsonSchema } from 'zod-to-json-schema';
import type { JsonObject } from '../../core/json';
import {
	attachedNodes,
	memoryOf,
	ownNode,
	runOnce,
	toolsIn,
	type AgentTool,
	type GuardFunctions,
} from './n8nInternals';

/** Sleeping executions are stored with it, so no field can be renamed. */
export type Attached = { name: string; nodeName: string; schema: JsonObject; isInToolkit: boolean };

export const AI_NODES = '@n8n/n8n-nodes-langchain.';
const ASK_INPUT = 1;

export const isWatching = (n8n: GuardFunctions): boolean =>
	ownNode(n8n).parameters.mode === 'watch';

export function nodeNamed(n8n: GuardFunctions, name: string): INode | undefined {
	return attachedNodes(n8n).find(({ node }) => node.name === name)?.node;
}

export function askNodeOf(n8n: GuardFunctions): INode | undefined {
	return attachedNodes(n8n).find(({ input }) => input === ASK_INPUT)?.node;
}

/** The schema that the model is shown. */
function schemaOf({ schema = {} }: AgentTool): JsonObject {
	if (!('_def' in schema)) return schema as JsonObject;
	const convert = zodToJsonSchema as (zod: object, options: object) => JsonObject;
	return convert(schema, { $refStrategy: 'none' });
}

/** Has each node supply its tools, and keeps what a later call must know of them. */
export async function loadTools(n8n: GuardFunctions): Promise<AgentTool[]> {
	const nodes = attachedNodes(n8n);
	if (!isWatching(n8n)) for (const { node } of nodes) runOnce(n8n, node.name);
	const supplied = (await n8n.getInputConnectionData(NodeConnectionTypes.AiTool, 0)) as unknown[];
	const found = nodes.flatMap(({ node, input }, index) => {
		const { tools, isToolkit } = toolsIn(supplied[index]);
		return input === ASK_INPUT
			? []
			: tools.map((tool) => ({ tool, nodeName: node.name, isInToolkit: isToolkit }));
	});
	memoryOf(n8n).tools ??= found.map(
		({ tool, ...place }): Attached => ({ name: tool.name, schema: schemaOf(tool), ...place }),
	);
	return found.map(({ tool }) => tool);
}

export function knownTools(n8n: GuardFunctions): Attached[] {
	return (memoryOf(n8n).tools ?? []) as Attached[];
}
