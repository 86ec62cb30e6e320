// Under Agent 3 the engine runs the guard once for each step of a call, and runs the tools between.
import { randomUUID } from 'node:crypto';
import {
	NodeConnectionTypes,
	type EngineRequest,
	type EngineResponse,
	type IDataObject,
	type IExecuteFunctions,
	type INodeExecutionData,
	type ITaskData,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { approvalPath } from '../../core/api';
import { messageOf } from '../../core/error';
import { fieldsOf, textOf, type JsonObject } from '../../core/json';
import { callApi } from '../callApi';
import { protectWaitingAgents, wokenSleeperOf } from '../n8nInternals';
import { showRequest, stayAsleep } from '../waiting/resume';
import {
	argumentNames,
	resultFor,
	stepAfterFault,
	type Awaited,
	type Call,
	type Step,
} from './call';
import { startCall } from './checks';
import { ownNode, runAsBuilt, runOnce, sleepAlone, takeRequest } from './n8nInternals';
import { isMcp, ranByEngine } from './ran';
import { hiddenTools, readGuard, type Guard } from './settings';
import { advance, resume, runDirectly } from './steps';
import { isWatching, knownTools, loadTools, nodeNamed, type Attached } from './tools';
import { nextWatched, passOn, recordWatched, startWatching, type Watched } from './watch';

type Kept = { call: Call; awaited: Awaited };

/** The panel is read once for a call, and again after a sleep, from which the call comes back as a copy. */
const panels = new WeakMap<Call, Guard>();

/** The tool's input. n8n lays it over the agent's item, whose fields must not pass for arguments or an answer. */
function inputFor(n8n: IExecuteFunctions, awaited: Awaited): JsonObject {
	// A wait that ends by itself gives its input back.
	if (!('tool' in awaited)) return { data: null };
	const names = argumentNames(awaited.tool);
	const query = fieldsOf(n8n.getInputData()[0].json.query);
	const isAsWritten = awaited.kind === 'result' && isWatching(n8n);
	const cleared = isAsWritten
		? []
		: names.some((name) => name in query)
			? [...names, 'query']
			: names;
	return {
		...Object.fromEntries(cleared.map((name) => [name, undefined])),
		...awaited.data,
		...(awaited.tool.isInToolkit && { tool: awaited.tool.name }),
	};
}

function requestTo(n8n: IExecuteFunctions, kept: Kept): EngineRequest {
	const { awaited } = kept;
	const nodeName =
		awaited.kind === 'approval'
			? ownNode(n8n).name
			: awaited.kind === 'answer'
				? awaited.nodeName
				: awaited.tool.nodeName;
	if (isWatching(n8n)) runAsBuilt(n8n, ownNode(n8n).name);
	else runOnce(n8n, ownNode(n8n).name);
	if (isWatching(n8n) && awaited.kind === 'result') runAsBuilt(n8n, nodeName, true);
	else runOnce(n8n, nodeName, awaited.kind === 'answer' ? awaited.parameters : undefined);
	protectWaitingAgents(n8n);
	const input = inputFor(n8n, awaited);
	const metadata = awaited.kind === 'approval' ? awaited : {};
	return {
		actions: [
			{
				actionType: 'ExecutionNodeAction',
				type: NodeConnectionTypes.AiTool,
				id: randomUUID(),
				nodeName,
				input: input as IDataObject,
				metadata,
			},
		],
		metadata: kept,
	};
}

/** Before its version 1.3, the MCP client drops the mark of an error when the engine runs it. */
async function runOldMcpTools(guard: Guard, call: Call, step: Step): Promise<Step> {
	const { n8n } = guard;
	if (
		!('tool' in step) ||
		!isMcp(n8n, step.tool) ||
		Number(nodeNamed(n8n, step.tool.nodeName)?.typeVersion) >= 1.3
	)
		return step;
	const next = await runDirectly(guard, call, step, await loadTools(n8n));
	return await runOldMcpTools(guard, call, next);
}

async function runWatching(
	n8n: IExecuteFunctions,
	tool: Attached,
	written: JsonObject,
	kept: Kept | undefined,
	task: ITaskData | undefined,
): Promise<INodeExecutionData[][] | EngineRequest> {
	const guard = await readGuard(n8n, true).catch((error: unknown) => {
		if (!kept)
			n8n.addExecutionHints({
				type: 'warning',
				message: `Nothing was recorded. ${messageOf(error)}`,
			});
		return undefined;
	});
	const call = (kept?.call as Watched | undefined) ?? startWatching(guard, tool, written);
	if (kept?.awaited.kind !== 'result')
		return requestTo(n8n, {
			call,
			awaited: nextWatched(guard, call, kept && [kept.awaited, ranByEngine(task)]),
		});
	recordWatched(guard, call, ranByEngine(task));
	return passOn(n8n, task);
}

export async function runGuard(
	n8n: IExecuteFunctions,
	response?: EngineResponse,
): Promise<INodeExecutionData[][] | EngineRequest> {
	const request = takeRequest(n8n);
	if (request?.by.node.name === ownNode(n8n).name) {
		// The guard has asked for this run of itself, only to sleep in it.
		await sleepAlone(n8n, request.metadata);
		return [[{ json: {} }]];
	}
	const { tool: name, ...written } = (request?.input ?? {}) as JsonObject;
	const kept = response?.actionResponses.length ? (response.metadata as Kept) : undefined;
	const task = response?.actionResponses[0]?.data;
	const watched = isWatching(n8n) && knownTools(n8n).find((tool) => tool.name === name);
	if (watched) return await runWatching(n8n, watched, written, kept, task);
	let call = kept?.call;
	const step = await (async (): Promise<Step> => {
		const guard = { ...((call && panels.get(call)) ?? (await readGuard(n8n, true))), n8n };
		call ??= startCall(
			guard,
			guard.tools.find((tool) => tool.name === name && !hiddenTools(n8n).includes(tool)),
			written,
		);
		panels.set(call, guard);
		const next = kept ? resume(guard, call, kept.awaited, ranByEngine(task)) : advance(guard, call);
		return await runOldMcpTools(guard, call, await next);
	})().catch((error: unknown) => stepAfterFault(error, kept?.awaited.kind === 'result'));
	if (step.kind !== 'tell') return requestTo(n8n, { call: call as Call, awaited: step });
	return [
		[{ json: resultFor(n8n, textOf(name), step.outcome, call?.notes), pairedItem: { item: 0 } }],
	];
}

/** Anyone may be calling, so the call is only a nudge: the guard asks the gateway what was decided. */
export async function wakeGuard(n8n: IWebhookFunctions): Promise<IWebhookResponseData> {
	const awaited = fieldsOf(fieldsOf(wokenSleeperOf(n8n)).hermesGuard);
	if (n8n.getRequestObject().method === 'GET') return showRequest(n8n, [awaited]);
	const { statusCode, body } = await callApi(n8n, 'GET', approvalPath(textOf(awaited.approval_id)));
	const { status, is_paused } = fieldsOf(body);
	if (is_paused || ![200, 404].includes(statusCode)) return stayAsleep(n8n, 503);
	if (status === 'pending') return stayAsleep(n8n, 202);
	return { workflowData: [[{ json: {} }]], webhookResponse: { waiting: false } };
}
