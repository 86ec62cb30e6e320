// What the nodes rely on that n8n does not promise. The guard adds more in guard/n8nInternals.ts.
// Points 1 to 8 are tested in test/e2e/n8nInternals.test.ts, 9 to 11 in waitingTool.test.ts, 12 in
// building.test.ts, 13 in perform.test.ts, 14 in agentApprovals.test.ts, 15 in subWorkflow.test.ts
// and 16 in ssrf.test.ts.
import {
	NodeConnectionTypes,
	WAIT_INDEFINITELY,
	type IDataObject,
	type IExecuteData,
	type IExecuteFunctions,
	type IExecuteSingleFunctions,
	type INodeExecutionData,
	type INodeParameters,
	type INodeTypeDescription,
	type IRunExecutionData,
	type ISupplyDataFunctions,
	type ITaskData,
	type IWebhookFunctions,
	type NodeTypeAndVersion,
} from 'n8n-workflow';
import { version as engineVersion } from 'n8n-workflow/package.json';
import type { Json, JsonObject } from '../core/json';
import type { HermesResult } from '../core/result';

export type InExecution = IExecuteSingleFunctions | IExecuteFunctions | ISupplyDataFunctions;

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

type Engine = {
	runExecutionData?: IRunExecutionData;
	runIndex?: number;
	connectionInputData?: unknown[];
};

/** The engine's state, which a hook's `this` has although its type does not say so. */
export const engineOf = (n8n: InExecution): Engine => n8n as InExecution & Engine;
export const isN8n1 = (): boolean => engineVersion.startsWith('1.');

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
	const { runExecutionData, runIndex = 0 } = engineOf(n8n);
	const call =
		runExecutionData?.resultData.runData[nodeName]?.[runIndex]?.inputOverride?.ai_tool?.[0]?.[0];
	return (call?.json ?? json) as JsonObject;
}

function waitingAgents(n8n: InExecution): IExecuteData[] {
	const stack = engineOf(n8n).runExecutionData?.executionData?.nodeExecutionStack ?? [];
	return stack.filter(({ metadata }) => metadata?.nodeWasResumed);
}

/**
 * 8. How many items a tool's agent was given. Relies on Agent 3 waiting on the engine's stack while
 * its tools run, and on older agents handing their own input to the tool's `this`.
 */
export function countAgentItems(n8n: InExecution): number {
	const counts = waitingAgents(n8n).map(({ data }) => data.main[0]?.length ?? 1);
	return Math.max(engineOf(n8n).connectionInputData?.length ?? 1, ...counts);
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
	return engineOf(n8n).runExecutionData?.resultData.runData[n8n.getNode().name] ?? [];
}

/**
 * 11. After a restart, n8n takes a node that has started and has no run data for one that crashed,
 * and never wakes its execution. An agent that waits for its tools is such a node.
 */
export function protectWaitingAgents(n8n: InExecution): void {
	const runData = engineOf(n8n).runExecutionData?.resultData.runData ?? {};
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

export type Request = { by: IExecuteData; input: IDataObject; metadata: unknown };

/** Who asked the engine for this run of a node, and with what. */
export function requestFor(
	n8n: InExecution,
	nodeName: string,
	runIndex?: number,
): Request | undefined {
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
	const { runIndex } = engineOf(n8n);
	return (requestFor(n8n, nodeName, runIndex)?.metadata as { hitl?: GatedCall } | undefined)?.hitl;
}

/**
 * 15. When a sub-workflow sleeps, n8n 1 gives its parent the input of the sleeping node, and never
 * the result. Relies on the run data naming a parent that waits, and on the engine having n8n's major version.
 */
export function wouldLoseResult(n8n: InExecution): boolean {
	const parent = engineOf(n8n).runExecutionData?.parentExecution;
	return !!parent && parent.shouldResume !== false && isN8n1();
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
