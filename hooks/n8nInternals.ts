// All that the node relies on which n8n does not promise. Each numbered point has the test of the
// same number in test/e2e/n8nInternals.test.ts, except that 9 to 11 are tested in
// waitingTool.test.ts, 12 in building.test.ts, 13 in perform.test.ts, 14 in agentApprovals.test.ts,
// 15 in subWorkflow.test.ts, 16 in ssrf.test.ts, and 17 to 21 in guard.test.ts.
import {
	deepCopy,
	NodeConnectionTypes,
	WAIT_INDEFINITELY,
	type IDataObject,
	type IExecuteData,
	type IExecuteFunctions,
	type IExecuteSingleFunctions,
	type INode,
	type INodeExecutionData,
	type INodeParameters,
	type INodeTypeDescription,
	type IRunExecutionData,
	type ISupplyDataFunctions,
	type ITaskData,
	type IWebhookFunctions,
	type NodeTypeAndVersion,
	type Workflow,
} from 'n8n-workflow';
import { version as engineVersion } from 'n8n-workflow/package.json';
import { fieldsOf, isObject, type Json, type JsonObject } from '../core/json';
import type { HermesResult } from '../core/result';

export type GuardFunctions = IExecuteFunctions | ISupplyDataFunctions;
export type InExecution = IExecuteSingleFunctions | GuardFunctions;

/** What becomes one output item. Sleeping executions are stored with it, so no field can be renamed. */
export type Finished = {
	result: HermesResult;
	rawResponse?: Json;
	input?: IDataObject;
	place?: string;
	warnings?: string[];
	/** The path of the record whose `outcome` is to replace this result after a wait. */
	awaits?: string;
};

/** A node's results by item, kept while its execution sleeps. */
type Kept = { results: Finished[][]; isSettled: boolean; toolCalls?: ITaskData[] };

/** Sleeping executions are stored with the key `hermes`, so it cannot be renamed. */
type Sleeper = IExecuteData & { hermes?: Kept };

/**
 * 1. Relies on the execute data being one object for all items of a node's run, and for each try
 * of Retry On Fail. All the tools of one agent can share it.
 */
export function identityOfRun(n8n: IExecuteSingleFunctions): object {
	return n8n.getExecuteData();
}

/** 2. Relies on a hook's `this` having `putExecutionToWait` and `setMetadata`, although its type does not say so. */
export async function sleepAfterNode(
	n8n: IExecuteSingleFunctions | IExecuteFunctions,
	resumeUrl: string,
): Promise<void> {
	const waits = n8n as IExecuteSingleFunctions &
		Pick<IExecuteFunctions, 'putExecutionToWait' | 'setMetadata'>;
	// For the editor's link on a waiting node.
	waits.setMetadata({ resumeUrl });
	// With no time limit, because when one ends n8n passes the agent's input on as our output.
	await waits.putExecutionToWait(WAIT_INDEFINITELY);
}

/** 3. Relies on n8n saving a sleeping node's execute data, with any key that we add to it. */
export function sleeperOf(n8n: IExecuteSingleFunctions): Sleeper {
	return n8n.getExecuteData();
}

/** 3. Also relies on the `this` of the webhook that wakes the node having that `executeData`. */
export function wokenSleeperOf(n8n: IWebhookFunctions): Sleeper | undefined {
	return (n8n as IWebhookFunctions & { executeData?: Sleeper }).executeData;
}

/**
 * 4. Relies on n8n skipping a woken node only by marking it as disabled before the webhook runs.
 * With the mark taken off, the node runs again, and the webhook's items are its input.
 */
export function runAgainOnWaking(sleeper: Sleeper): void {
	sleeper.node.disabled = false;
}

/**
 * 5. Relies on how n8n picks items for the error output. n8n 2 takes one whose only keys are these
 * three. n8n 1 needs `item.error`, which would wipe the JSON, so it is hidden from the copy that
 * n8n makes of an error item whose node has an input.
 */
export function errorOutputItem(
	n8n: IExecuteSingleFunctions,
	result: HermesResult,
): INodeExecutionData {
	const message = result.error?.message;
	const item = {
		json: { error: result.error?.code, message, details: result },
		pairedItem: { item: n8n.getItemIndex() },
	};
	if (!n8n.getExecuteData().source) return item;
	return Object.defineProperty(item, 'error', { value: { message } });
}

/** Node's error, which holds several if it tried several addresses of the host. */
type SystemError = { syscall?: string; errors?: SystemError[] };
type ClientError = {
	code?: string;
	cause?: SystemError;
	request?: { socket?: { secureConnecting?: boolean } | null };
};

export type RequestError = { httpCode?: string; messages?: string[]; cause?: ClientError };

const BEFORE_A_CONNECTION =
	/^connect E[A-Z]+ |before secure TLS connection was established|wrong version number|packet length too long|handshake failure|alert protocol version/;

function isFromConnect({ syscall, errors }: SystemError): boolean {
	return errors?.length ? errors.every(isFromConnect) : syscall === 'connect';
}

/**
 * 6. Relies on n8n 2 keeping the HTTP client's error as the `cause` of its own, with Node's error and
 * the socket, and on n8n 1 keeping Node's message. Without them the result stays in doubt.
 */
export function wasConnecting({ cause: client, messages = [] }: RequestError): boolean {
	if (!client) return messages.some((message) => BEFORE_A_CONNECTION.test(message));
	return isFromConnect(client.cause ?? {}) || client.request?.socket?.secureConnecting === true;
}

type WithRunData = {
	runExecutionData?: IRunExecutionData;
	runIndex?: number;
	connectionInputData?: unknown[];
};

/**
 * 7. Under Agent 3 a tool's input item is the agent's own, with the model's arguments laid over it.
 * Relies on the run data keeping those arguments apart. n8n 1 does not, so there every field counts as the model's.
 */
export function modelArguments(
	n8n: IExecuteSingleFunctions,
	nodeName: string,
): JsonObject | undefined {
	const { json } = n8n.getInputData();
	if (!('toolCallId' in json)) return undefined;
	const { runExecutionData, runIndex = 0 } = n8n as IExecuteSingleFunctions & WithRunData;
	const call =
		runExecutionData?.resultData.runData[nodeName]?.[runIndex]?.inputOverride?.ai_tool?.[0]?.[0];
	return (call?.json ?? json) as JsonObject;
}

function waitingAgents(n8n: InExecution): IExecuteData[] {
	const { runExecutionData } = n8n as InExecution & WithRunData;
	const stack = runExecutionData?.executionData?.nodeExecutionStack ?? [];
	return stack.filter(({ metadata }) => metadata?.nodeWasResumed);
}

/**
 * 8. How many items a tool's agent was given. Relies on Agent 3 waiting on the engine's stack while
 * its tools run, and on older agents handing their own input to the tool's `this`.
 */
export function countAgentItems(n8n: InExecution): number {
	const { connectionInputData } = n8n as InExecution & WithRunData;
	const counts = waitingAgents(n8n).map(({ data }) => data.main[0]?.length ?? 1);
	return Math.max(connectionInputData?.length ?? 1, ...counts);
}

/** 9. Relies on that stack too, and on the engine running the tool itself, with the call's id in its input. */
export function isCalledByWaitingAgent(n8n: IExecuteSingleFunctions): boolean {
	const isOwnRun = n8n.getExecuteData().node.name === n8n.getNode().name;
	return isOwnRun && 'toolCallId' in n8n.getInputData().json && waitingAgents(n8n).length > 0;
}

/**
 * 10. The engine's record of each call of this tool, from which the agent reads their results. On
 * waking, n8n clears the last one, which with several calls at once is not the one that slept.
 */
export function toolCallsOf(n8n: IExecuteSingleFunctions): ITaskData[] {
	const { runExecutionData } = n8n as IExecuteSingleFunctions & WithRunData;
	return runExecutionData?.resultData.runData[n8n.getNode().name] ?? [];
}

/**
 * 11. After a restart, n8n takes a node that has started and has no run data for one that crashed,
 * and never wakes its execution. An agent that waits for its tools is such a node.
 */
export function protectWaitingAgents(n8n: InExecution): void {
	const { runExecutionData } = n8n as InExecution & WithRunData;
	const runData = runExecutionData?.resultData.runData ?? {};
	for (const { node } of waitingAgents(n8n)) runData[node.name] ??= [];
}

type Credentials = NonNullable<INodeTypeDescription['credentials']>;

/**
 * 12. The editor only warns of a missing credential that is required, and the engine refuses to run
 * without one that is, even with Local Only. Relies on the editor getting the description as JSON.
 */
export function withEditorsView(forEngine: Credentials, forEditor: Credentials): Credentials {
	return Object.defineProperty(forEngine, 'toJSON', { value: () => forEditor });
}

/** 13. Relies on a hook's `this` having `getParentNodes`, although its type does not say so. */
export function parentsOf(
	n8n: IExecuteSingleFunctions,
	...which: Parameters<IExecuteFunctions['getParentNodes']>
): NodeTypeAndVersion[] {
	const full = n8n as IExecuteSingleFunctions & Pick<IExecuteFunctions, 'getParentNodes'>;
	return full.getParentNodes(...which);
}

/** 13. The saved parameters of the tools behind a Human Review channel, or of the one that is named. */
export function gatedToolsOf(
	n8n: IExecuteSingleFunctions,
	nodeName: string,
	toolNode?: string,
): INodeParameters[] {
	return parentsOf(n8n, nodeName, {
		includeNodeParameters: true,
		connectionType: NodeConnectionTypes.AiTool,
	})
		.filter(({ name }) => !toolNode || name === toolNode)
		.map(({ parameters = {} }) => parameters);
}

type Request = { by: IExecuteData; input: IDataObject; metadata: unknown };

/** Who asked the engine for this run of a node, and with what. */
function requestFor(n8n: InExecution, nodeName: string, runIndex?: number): Request | undefined {
	for (const by of waitingAgents(n8n))
		for (const one of by.metadata?.subNodeExecutionData?.actions ?? [])
			if (one.nodeName === nodeName && one.runIndex === runIndex) return { ...one.action, by };
	return undefined;
}

type GatedCall = { gatedToolNodeName: string; toolName: string; originalInput?: Json };

/**
 * 14. What n8n will run if a Human Review channel says yes. The model can overwrite the channel's
 * own input, and so `$tool`. Relies on the waiting agent keeping its requests.
 */
export function gatedCallOf(n8n: IExecuteSingleFunctions, nodeName: string): GatedCall | undefined {
	const { runIndex } = n8n as IExecuteSingleFunctions & WithRunData;
	return (requestFor(n8n, nodeName, runIndex)?.metadata as { hitl?: GatedCall } | undefined)?.hitl;
}

/**
 * 15. When a sub-workflow sleeps, n8n 1 gives its parent the input of the sleeping node, and never
 * the result. Relies on the run data naming a parent that waits, and on the engine having n8n's major version.
 */
export function wouldLoseResult(n8n: InExecution): boolean {
	const parent = (n8n as InExecution & WithRunData).runExecutionData?.parentExecution;
	return !!parent && parent.shouldResume !== false && engineVersion.startsWith('1.');
}

export const SSRF_REFUSAL =
	"n8n's SSRF protection does not let it call this address. Have the host of Base URL added to n8n's setting N8N_SSRF_ALLOWED_HOSTNAMES, or an IP address to N8N_SSRF_ALLOWED_IP_RANGES.";

/** 16. Relies on the words with which n8n refuses an address, which it does before it connects. */
export function isSsrfRefusal(error: unknown): boolean {
	if (typeof error !== 'object' || error === null) return false;
	const {
		message,
		messages = [],
		cause,
	} = error as { message?: string; messages?: string[]; cause?: unknown };
	const isRefusal = (text?: string): boolean =>
		/^The request was blocked because .*restricted/.test(text ?? '');
	return [message, ...messages].some(isRefusal) || isSsrfRefusal(cause);
}

/**
 * 17. The request for this run, which the model cannot forge. Relies on what 14 does. It also puts
 * back the item that the outermost agent was given, over which n8n has laid each model's arguments.
 */
export function takeRequest(n8n: IExecuteFunctions): Request | undefined {
	const { node } = n8n.getExecuteData();
	const { runIndex = 0 } = n8n as IExecuteFunctions & WithRunData;
	const own = requestFor(n8n, node.name, runIndex);
	let first = own;
	for (let one = own; one; one = requestFor(n8n, one.by.node.name, one.by.runIndex)) {
		// A sub-agent whose mark was lost over a wait would give its parent no answer.
		if (first && one !== own) markAsTool(n8n, first.by.node.name);
		first = one;
	}
	const { itemIndex = 0 } = (first?.metadata ?? {}) as { itemIndex?: number };
	if (!first) return undefined;
	n8n.getInputData()[0].json = { ...first.by.data.main[0]?.[itemIndex]?.json };
	// n8n 1 follows a tool's `.item` back from its requester's source, which it picks by the run's number.
	if (engineVersion.startsWith('1.'))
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
	metadata?: IDataObject;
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
