import { setTimeout as sleep } from 'node:timers/promises';
import type { HermesAction } from '../../../../core/action';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { executeOnce } from '../../flows/executeOnce';
import type { Gateway } from '../../flows/gateway';
import type { Reply } from '../../flows/reply';
import { monotonic } from '../../platform/clock';
import { logRefusal } from '../../platform/log';
import type { Caller } from '../../policy/caller';
import { getApproval } from '../../records/approvals/read';
import { getExecution } from '../../records/executions/read';
import { resultOf } from '../../records/executions/row';
import { answerOf, approvalAnswer } from './answer';

/** Below the 60 seconds that MCP clients wait by default. */
const LONGEST_WAIT_MS = 30_000;

/** A model cannot follow Retry-After, so a repeat waits here for the call that is running. */
async function awaitTwin(gateway: Gateway, caller: Caller, busy: Reply): Promise<Reply> {
	const id = textOf(busy.result.error?.details.execution_id);
	for (const deadline = monotonic() + LONGEST_WAIT_MS; monotonic() < deadline; await sleep(100)) {
		const execution = await getExecution(gateway.db, caller, id);
		if (execution.status !== 'running') return { result: resultOf(execution), isReplay: true };
	}
	return { ...busy, isReplay: true };
}

async function answerReply(gateway: Gateway, caller: Caller, reply: Reply): Promise<JsonObject> {
	const isBusy = reply.refusalCode === 'REQUEST_IN_PROGRESS';
	const { result, isReplay } = isBusy ? await awaitTwin(gateway, caller, reply) : reply;
	if (result.status !== 'approval_pending' || !isObject(result.result))
		return answerOf(result, isReplay);
	const id = textOf(result.result.approval_id);
	const approval = await getApproval(gateway.db, caller, id);
	return approvalAnswer(gateway, approval, isReplay);
}

export async function runOnce(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	isRead: boolean,
): Promise<JsonObject> {
	const reply = await executeOnce(gateway, caller, action, isRead);
	if ('id' in reply) return approvalAnswer(gateway, reply, true);
	if (reply.refusalCode)
		logRefusal(gateway, reply.result, { endpoint: '/mcp', caller: caller.name });
	return answerReply(gateway, caller, reply);
}
