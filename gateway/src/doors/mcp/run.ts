import { setTimeout as sleep } from 'node:timers/promises';
import { textOf, type JsonObject } from '../../../../core/json';
import type { ActionRequest, Intent } from '../../flows/actions/read';
import { replay, type Reply } from '../../flows/actions/reply';
import { submit } from '../../flows/actions/submit';
import type { Gateway } from '../../flows/gateway';
import { monotonic } from '../../platform/clock';
import { won } from '../../platform/database/database';
import { logRefusal } from '../../platform/log';
import type { Caller } from '../../policy/caller';
import { getApproval } from '../../records/approvals/read';
import { findExecution } from '../../records/executions/read';
import { answerOf, approvalAnswer } from './answer';

export const REPEAT_MINUTES = 10;

/** Runs the action, or files it for the gateway to run once it is approved. */
export const TOOL_CALL: Intent = {
	asks: 'if_held',
	followUp: { on_approval: 'execute' },
	// MCP has no idempotency key, so only this keeps a retry from running again.
	repeatDefault: {
		name: 'repeat: mcp',
		effect: 'replay',
		within: REPEAT_MINUTES * 60_000,
		same: [],
	},
};

/** Below the 60 seconds that MCP clients wait by default. */
const LONGEST_WAIT_MS = 30_000;

/** A model cannot follow Retry-After, so a repeat waits here for the call that is running. */
async function awaitFirstCall(gateway: Gateway, caller: Caller, busy: Reply): Promise<Reply> {
	const id = textOf(busy.result.error?.details.execution_id);
	for (const deadline = monotonic() + LONGEST_WAIT_MS; monotonic() < deadline; await sleep(100)) {
		const execution = won(await findExecution(gateway.db, id));
		if (execution.status !== 'running') return replay(execution, true, caller.name);
	}
	return { ...busy, isReplay: true };
}

export async function runOnce(
	gateway: Gateway,
	request: ActionRequest,
): Promise<{ answer: JsonObject; approvalId?: string }> {
	const { caller } = request;
	const reply = await submit(gateway, request);
	if (reply.refusalCode)
		logRefusal(gateway, reply.result, { endpoint: '/mcp', caller: caller.name });
	const isBusy = reply.refusalCode === 'REQUEST_IN_PROGRESS';
	const { result, isReplay, approvalId } = isBusy
		? await awaitFirstCall(gateway, caller, reply)
		: reply;
	if (!approvalId) return { answer: answerOf(result, isReplay) };
	const approval = await getApproval(gateway.db, caller, approvalId);
	return { answer: await approvalAnswer(gateway, approval, isReplay), approvalId };
}
