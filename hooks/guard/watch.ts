// Mode Watch: the tool runs as it would with no guard, and the gateway hears of it afterwards.
import { randomUUID } from 'node:crypto';
import {
	NodeOperationError,
	type IExecuteFunctions,
	type INode,
	type INodeExecutionData,
	type ITaskData,
} from 'n8n-workflow';
import { toolAction } from '../../core/action';
import { WATCHED_CALLS_ENDPOINT } from '../../core/api';
import { readAction } from '../../core/envelope';
import { HermesError } from '../../core/error';
import type { JsonObject } from '../../core/json';
import type { Clearance } from '../../core/policy';
import { newCall, type Awaited, type Call } from './call';
import { factsOf, judge, nextLookup, noteLookup, startCall } from './checks';
import { checkAddressParts, describeTool } from './describe';
import { deliver, reportOf } from './gateway';
import { ownNode } from './n8nInternals';
import { itemsOf, outcomeOf, type Ran } from './ran';
import { onRepeatFor, type Guard } from './settings';
import { nodeNamed, type Attached } from './tools';

/** A call as the model wrote it, and as far as the guard has got in judging it. */
export type Watched = Call & { written: JsonObject; refusedBy?: string };

function ruleOf(error: unknown): string {
	return error instanceof HermesError ? String(error.details.rule ?? error.code) : 'INVALID_POLICY';
}

/** With no `guard`, its panel cannot be used. Nothing can be recorded then, and the tool still runs. */
export function startWatching(
	guard: Guard | undefined,
	tool: Attached,
	written: JsonObject,
): Watched {
	const unchecked = newCall(tool, written, guard?.context);
	try {
		return { ...(guard ? startCall(guard, tool, written) : unchecked), written };
	} catch (error) {
		return { ...unchecked, written, refusedBy: ruleOf(error) };
	}
}

/** The next lookup, and at last the tool itself. `looked` is the lookup that has just been made. */
export function nextWatched(
	guard: Guard | undefined,
	call: Watched,
	looked?: [Awaited, Ran],
): Awaited {
	try {
		if (looked?.[0].kind === 'lookup') noteLookup(call, looked[0], looked[1]);
		const lookup = guard?.credential && !call.refusedBy && nextLookup(guard, call);
		if (lookup) return lookup;
	} catch (error) {
		call.refusedBy = ruleOf(error);
	}
	return { kind: 'result', tool: call.tool, data: call.written, isRead: false };
}

async function record(guard: Guard, call: Watched, ran: Ran): Promise<void> {
	const { n8n } = guard;
	const tool = describeTool(guard, call.tool);
	const isReadable = !(readAction(toolAction(call.tool.name, call.data)) instanceof HermesError);
	const data = isReadable ? call.data : {};
	const action = { ...toolAction(call.tool.name, data), context: call.context, tool };
	const outcome = outcomeOf(ran, nodeNamed(n8n, call.tool.nodeName) as INode, !!tool.read_only);
	const onRepeat = onRepeatFor(guard, call.tool);
	const verdict: Clearance | string =
		call.refusedBy ??
		checkAddressParts(tool.does, call.data)?.code ??
		(await judge(guard, action, call).catch(ruleOf));
	const { approvalRule, allowRule } = typeof verdict === 'string' ? ({} as Clearance) : verdict;
	const [would, rule] =
		typeof verdict === 'string'
			? ['block', verdict]
			: approvalRule
				? ['ask', approvalRule]
				: ['allow', allowRule];
	await deliver(guard, WATCHED_CALLS_ENDPOINT, {
		...action,
		...(onRepeat !== 'run' && onRepeat),
		tool: { ...tool, allowed: !!allowRule },
		facts: factsOf(call),
		ruling: rule && { would, rule },
		outcome: reportOf(outcome),
		correlation_id: n8n.getExecutionId(),
		idempotency_key: randomUUID(),
	});
}

/** Does not wait, so a gateway that is slow or down costs the agent nothing. */
export function recordWatched(guard: Guard | undefined, call: Watched, ran: Ran): void {
	if (guard?.credential) void record(guard, call, ran).catch(() => undefined);
}

/** The tool's run as the guard's own, for the agent. */
export function passOn(
	n8n: IExecuteFunctions,
	task: ITaskData | undefined,
): INodeExecutionData[][] {
	if (task?.error)
		throw Object.assign(new NodeOperationError(ownNode(n8n), ''), task.error, {
			message: task.error.message,
		});
	return [(itemsOf(task) ?? []).map((item) => ({ ...item, pairedItem: { item: 0 } }))];
}
