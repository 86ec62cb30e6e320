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
import { asToolkit, bypassedNode, ownNode, runOnce, type AgentTool } from '../n8nInternals';
import { resultFor, stepAfterFault, type Step } from './call';
import { callDirectly } from './ran';
import { hiddenTools, readGuard } from './settings';
import { advance, resume, startCall } from './steps';
import { loadTools } from './tools';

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
		const call = startCall(
			guard,
			guard.tools.find((tool) => tool.name === name),
			written,
		);
		notes = call.notes;
		let step = await advance(guard, call);
		while (step.kind === 'lookup' || step.kind === 'result')
			step = await resume(guard, call, step, await callDirectly(n8n, loaded, step));
		return step;
	})().catch(stepAfterFault);
	return resultFor(n8n, name, (last as Extract<Step, { kind: 'tell' }>).outcome, notes);
}

function hiddenNames(n8n: ISupplyDataFunctions): string[] {
	try {
		return hiddenTools(n8n).map(({ name }) => name);
	} catch (error) {
		throw new NodeOperationError(ownNode(n8n), messageOf(error));
	}
}

export async function supplyTools(n8n: ISupplyDataFunctions): Promise<SupplyData> {
	const { name: nodeName } = ownNode(n8n);
	const bypassed = bypassedNode(n8n);
	if (bypassed) {
		const message = `"${bypassed}" is also connected straight to the agent, past the guard`;
		throw new NodeOperationError(ownNode(n8n), message, {
			description: 'Delete that connection.',
			functionality: 'configuration-node',
		});
	}
	runOnce(n8n, nodeName);
	const loaded = await loadTools(n8n);
	const hidden = hiddenNames(n8n);
	// One at a time, so that a call sees what the one before it did.
	const inTurn = pLimit(1);
	const call = async (name: string, input: unknown): Promise<string> => {
		const written = (isObject(input) ? input : { input }) as JsonObject;
		const { index } = n8n.addInputData(NodeConnectionTypes.AiTool, [
			[{ json: { ...written, tool: name } }],
		]);
		const json = await inTurn(guardCall, n8n, loaded, name, written);
		n8n.addOutputData(NodeConnectionTypes.AiTool, index, [[{ json }]]);
		return JSON.stringify([json]);
	};
	return {
		response: asToolkit(
			nodeName,
			loaded.filter(({ name }) => !hidden.includes(name)),
			call,
		),
	};
}
