// What only the guard relies on that n8n does not promise. The points go on from those of
// ../n8nInternals.ts, and are tested in test/e2e/guard.test.ts.
import {
	deepCopy,
	NodeConnectionTypes,
	type IDataObject,
	type IExecuteFunctions,
	type INode,
	type INodeParameters,
	type ISupplyDataFunctions,
	type Workflow,
} from 'n8n-workflow';
import { fieldsOf, isObject, type JsonObject } from '../../core/json';
import {
	engineOf,
	isN8n1,
	protectWaitingAgents,
	requestFor,
	sleepAfterNode,
	type Request,
} from '../n8nInternals';

export type GuardFunctions = IExecuteFunctions | ISupplyDataFunctions;

/**
 * 17. The request for this run, which the model cannot forge. Relies on what 14 does. It also puts
 * back the item that the outermost agent was given, over which n8n has laid each model's arguments.
 */
export function takeRequest(n8n: IExecuteFunctions): Request | undefined {
	const { node } = n8n.getExecuteData();
	const { runIndex = 0 } = engineOf(n8n);
	const own = requestFor(n8n, node.name, runIndex);
	let first = own;
	for (let one = own; one; one = requestFor(n8n, one.by.node.name, one.by.runIndex)) {
		// A sub-agent whose mark was lost over a wait would give its parent no answer.
		if (first && one !== own) markAsTool(n8n, first.by.node.name);
		first = one;
	}
	if (!first) return undefined;
	const { itemIndex = 0 } = (first.metadata ?? {}) as { itemIndex?: number };
	n8n.getInputData()[0].json = { ...first.by.data.main[0]?.[itemIndex]?.json };
	// n8n 1 follows a tool's `.item` back from its requester's source, which it picks by the run's number.
	if (isN8n1())
		n8n.getExecuteData().source = { main: Array(runIndex + 1).fill(first.by.source?.main[0]) };
	return own;
}

/** 18. Relies on `this` having its node, of which `getNode` makes a deep copy each time. */
export const ownNode = (n8n: GuardFunctions): INode =>
	(n8n as GuardFunctions & { node: INode }).node;

const workflowOf = (n8n: GuardFunctions): Workflow =>
	(n8n as GuardFunctions & { workflow: Workflow }).workflow;

/** n8n marks a node so only as it is asked for, and forgets that over a wait. */
function markAsTool(n8n: GuardFunctions, name: string): void {
	workflowOf(n8n).nodes[name].rewireOutputLogTo = NodeConnectionTypes.AiTool;
}

/**
 * 18. The enabled nodes on the node's Tool inputs, in the order of `getInputConnectionData`, each with
 * the number of its input. Relies on `this` having the workflow.
 */
export function attachedNodes(n8n: GuardFunctions): Array<{ node: INode; input: number }> {
	const workflow = workflowOf(n8n);
	const { name } = ownNode(n8n);
	const inputs = workflow.connectionsByDestinationNode[name]?.ai_tool ?? [];
	return workflow
		.getParentNodes(name, NodeConnectionTypes.AiTool, 1)
		.map((one) => ({
			node: workflow.nodes[one],
			input: inputs.findLastIndex((links) => links?.some(({ node }) => node === one)),
		}))
		.filter(({ node }) => !node.disabled);
}

/** 18. An attached node that the node's own parent can also reach without it. */
export function bypassedNode(n8n: GuardFunctions): string | undefined {
	const servedBy = (name: string): string[] =>
		workflowOf(n8n).getChildNodes(name, NodeConnectionTypes.AiTool, 1);
	const own = servedBy(ownNode(n8n).name);
	return attachedNodes(n8n).find(({ node }) =>
		servedBy(node.name).some((name) => own.includes(name)),
	)?.node.name;
}

/** By each copy that runs once, the node as it was built. */
const originals = new WeakMap<INode, INode>();

/**
 * 19. Has n8n run a copy of the node from now on: once, and with an error that is neither hidden nor
 * ends the execution. Relies on the engine taking nodes from the workflow, on a node heeding
 * `onError` first, and on the engine heeding `continueOnFail` too.
 */
export function runOnce(n8n: GuardFunctions, name: string, changes?: INodeParameters): void {
	const { nodes } = workflowOf(n8n);
	if (!changes && originals.has(nodes[name])) return;
	const original = originals.get(nodes[name]) ?? nodes[name];
	const parameters = deepCopy({ ...nodes[name].parameters, ...changes });
	const { response } = fieldsOf(fieldsOf(parameters.options).response);
	if (isObject(response)) delete response.neverError;
	const once = { retryOnFail: false, onError: 'stopWorkflow', continueOnFail: true } as const;
	nodes[name] = { ...nodes[name], ...once, alwaysOutputData: false, parameters };
	originals.set(nodes[name], original);
	markAsTool(n8n, name);
}

/** 19. Undoes `runOnce`. With `handsBackErrors`, the engine still gives the node's error to whoever asked for the run. */
export function runAsBuilt(n8n: GuardFunctions, name: string, handsBackErrors = false): void {
	const { nodes } = workflowOf(n8n);
	const node = originals.get(nodes[name]) ?? nodes[name];
	const onError = node.onError ?? (node.continueOnFail ? undefined : 'stopWorkflow');
	nodes[name] = handsBackErrors ? { ...node, onError, continueOnFail: true } : node;
	markAsTool(n8n, name);
}

/** 19. Waking disables the node of the sleeping run, which the calls that are still to come must not share. */
export async function sleepAlone(n8n: IExecuteFunctions, awaited: unknown): Promise<void> {
	const sleeper = n8n.getExecuteData();
	Object.assign(sleeper, { node: { ...sleeper.node }, hermesGuard: awaited });
	protectWaitingAgents(n8n);
	await sleepAfterNode(n8n, n8n.getWorkflowDataProxy(0).$execution.resumeUrl);
}

/** 20. What a node keeps for the length of an execution. Relies on a sub-node's `this` having `getContext`. */
export function memoryOf(n8n: GuardFunctions): IDataObject {
	return (n8n as IExecuteFunctions).getContext('node');
}

/** As much of a LangChain tool as the guard uses. */
export type AgentTool = {
	name: string;
	schema?: object;
	invoke(input: JsonObject): Promise<unknown>;
};

/** 21. What one attached node supplies is a tool, or a toolkit from which n8n picks by `tool`. */
export function toolsIn(supplied: unknown): { tools: AgentTool[]; isToolkit: boolean } {
	const { tools } = supplied as { tools?: AgentTool[] };
	return { tools: tools ?? [supplied as AgentTool], isToolkit: !!tools };
}

/**
 * 21. The tools as the node's own, with `call` for a parent that calls them itself. Relies on n8n 2
 * taking anything with `tools` and `getTools` for a toolkit, on n8n 1 flattening a list, and on
 * every call of a LangChain tool ending in `func` or `_call`.
 */
export function asToolkit(
	nodeName: string,
	attached: AgentTool[],
	call: (name: string, input: unknown) => Promise<string>,
): object {
	const tools = attached.map((tool) => {
		const func = async (input: unknown): Promise<string> => await call(tool.name, input);
		const metadata = { sourceNodeName: nodeName, isFromToolkit: true };
		return Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, {
			metadata,
			func,
			_call: func,
		});
	});
	return Object.assign([...tools], { tools, getTools: () => tools });
}
