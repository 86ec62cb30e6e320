import { setTimeout as sleep } from 'node:timers/promises';
import type { HermesAction } from '../../../../core/action';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { replay } from '../../flows/actions/execute';
import { executeOrAsk } from '../../flows/actions/executeOrAsk';
import type { Gateway } from '../../flows/gateway';
import type { Reply } from '../../flows/actions/reply';
import { monotonic } from '../../platform/clock';
import { logRefusal } from '../../platform/log';
import type { Caller } from '../../policy/caller';
import { getApproval } from '../../records/approvals/read';
import { getExecution } from '../../records/executions/read';
import { answerOf, approvalAnswer } from './answer';

/** Below the 60 seconds that MCP clients wait by default. */
const LONGEST_WAIT_MS = 30_000;

/** A model cannot follow Retry-After, so a repeat waits here for the call that is running. */
async function awaitTwin(gateway: Gateway, caller: Caller, busy: Reply): Promise<Reply> {
	const id = textOf(busy.result.error?.details.execution_id);
	for (const deadline = monotonic() + LONGEST_WAIT_MS; monotonic() < deadline; await sleep(100)) {
		const execution = await getExecution(gateway.db, caller, id);
		if (execution.status !== 'running') return replay({ earlier: execution, isRepeat: true });
	}
	return { ...busy, isReplay: true };
}

export async function runOnce(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<{ answer: JsonObject; approvalId?: string }> {
	const reply = await executeOrAsk(gateway, caller, action);
	if (reply.refusalCode)
		logRefusal(gateway, reply.result, { endpoint: '/mcp', caller: caller.name });
	const isBusy = reply.refusalCode === 'REQUEST_IN_PROGRESS';
	const { result, isReplay, approvalId } = isBusy ? await awaitTwin(gateway, caller, reply) : reply;
	const isWaiting = result.status === 'approval_pending' && isObject(result.result);
	const id = isWaiting ? textOf((result.result as JsonObject).approval_id) : approvalId;
	if (!id) return { answer: answerOf(result, isReplay) };
	const approval = await getApproval(gateway.db, caller, id);
	return { answer: await approvalAnswer(gateway, approval, isReplay), approvalId: id };
}
