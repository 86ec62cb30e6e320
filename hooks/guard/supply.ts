// What the agent is given. Agent 3 only reads it, and then has the engine run the guard.
import {
	NodeConnectionTypes,
	NodeOperationError,
	type ISupplyDataFunctions,
	type SupplyData,
} from 'n8n-workflow';
import pLimit from 'p-limit';
import { messageOf } from '../../core/error';
import { isObject, type JsonObject } from '../../core/json';
import { resultFor, stepAfterFault, type Step } from './call';
import { startCall } from './checks';
import { asToolkit, bypassedNode, ownNode, runOnce, type AgentTool } from './n8nInternals';
import { callDirectly, ranBy } from './ran';
import { hiddenTools, readGuard } from './settings';
import { advance, runDirectly } from './steps';
import { isWatching, knownTools, loadTools, type Attached } from './tools';
import { nextWatched, recordWatched, startWatching } from './watch';

const argumentsIn = (input: unknown): JsonObject =>
	(isObject(input) ? input : { input }) as JsonObject;

/** For older agents and the MCP Server Trigger, which call the tool itself and cannot sleep. */
async function guardCall(
	n8n: ISupplyDataFunctions,
	loaded: AgentTool[],
	name: string,
	written: JsonObject,
): Promise<JsonObject> {
	let notes: string[] = [];
	const last = await (async (): Promise<Step> => {
		const guard = await readGuard(n8n, false);
		const tool = guard.tools.find((one) => one.name === name);
		const call = startCall(guard, tool, written);
		notes = call.notes;
		let step = await advance(guard, call);
		while (step.kind === 'lookup' || step.kind === 'result')
			step = await runDirectly(guard, call, step, loaded);
		return step;
	})().catch(stepAfterFault);
	return resultFor(n8n, name, (last as Extract<Step, { kind: 'tell' }>).outcome, notes);
}

/** For those same parents. The tool's answer, or its error, goes back as it is. */
async function watchCall(
	n8n: ISupplyDataFunctions,
	loaded: AgentTool[],
	name: string,
	input: unknown,
): Promise<string> {
	const guard = await readGuard(n8n, false).catch(() => undefined);
	const tool = knownTools(n8n).find((one) => one.name === name) as Attached;
	const call = startWatching(guard, tool, argumentsIn(input));
	for (let step = nextWatched(guard, call); step.kind === 'lookup'; )
		step = nextWatched(guard, call, [step, await callDirectly(n8n, loaded, step)]);
	const answer = (loaded.find((one) => one.name === name) as AgentTool).invoke(input as JsonObject);
	recordWatched(guard, call, await ranBy(n8n, tool, answer));
	return (await answer) as string;
}

function hiddenNames(n8n: ISupplyDataFunctions): string[] {
	try {
		return hiddenTools(n8n).map(({ name }) => name);
	} catch (error) {
		if (isWatching(n8n)) return [];
		throw new NodeOperationError(ownNode(n8n), messageOf(error));
	}
}

export async function supplyTools(n8n: ISupplyDataFunctions): Promise<SupplyData> {
	const { name: nodeName } = ownNode(n8n);
	const bypassed = !isWatching(n8n) && bypassedNode(n8n);
	if (bypassed) {
		const message = `"${bypassed}" is also connected straight to the agent, past the guard`;
		throw new NodeOperationError(ownNode(n8n), message, {
			description: 'Delete that connection.',
			functionality: 'configuration-node',
		});
	}
	if (!isWatching(n8n)) runOnce(n8n, nodeName);
	const loaded = await loadTools(n8n);
	const hidden = hiddenNames(n8n);
	// One at a time, so that a call sees what the one before it did.
	const inTurn = pLimit(1);
	const call = async (name: string, input: unknown): Promise<string> => {
		if (isWatching(n8n)) return await watchCall(n8n, loaded, name, input);
		const written = argumentsIn(input);
		const { index } = n8n.addInputData(NodeConnectionTypes.AiTool, [
			[{ json: { ...written, tool: name } }],
		]);
		const json = await inTurn(guardCall, n8n, loaded, name, written);
		n8n.addOutputData(NodeConnectionTypes.AiTool, index, [[{ json }]]);
		return JSON.stringify([json]);
	};
	const shown = loaded.filter(({ name }) => !hidden.includes(name));
	return { response: asToolkit(nodeName, shown, call) };
}
