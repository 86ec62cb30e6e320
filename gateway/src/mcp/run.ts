import { setTimeout as sleep } from 'node:timers/promises';
import type { HermesAction } from '../../../core/action';
import { isObject, textOf, type JsonObject } from '../../../core/json';
import { carryOut, reserve } from '../actions/execute';
import type { Reply } from '../actions/reply';
import type { ApprovalRow } from '../approvals/record';
import { requestApproval } from '../approvals/request';
import { getExecution, resultOf } from '../executions/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { logRefusal } from '../operations/log';
import { getRecord } from '../store/records';
import { answerOf, approvalAnswer } from './answer';
import { roundOf } from './rounds';

/** Below the 60 seconds that MCP clients wait by default. */
const LONGEST_WAIT_MS = 30_000;

/** A model cannot follow Retry-After, so a repeat waits here for the call that is running. */
async function awaitTwin(gateway: Gateway, caller: Caller, busy: Reply): Promise<Reply> {
	const id = textOf(busy.result.error?.details.execution_id);
	for (const deadline = Date.now() + LONGEST_WAIT_MS; Date.now() < deadline; await sleep(100)) {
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
	const approval = await getRecord<ApprovalRow>(gateway.db, 'approvals', caller, id);
	return approvalAnswer(gateway, approval, isReplay);
}

/** Runs the action, or files it for approval, unless an identical call has just done so. */
export async function runOnce(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	isRead: boolean,
): Promise<JsonObject> {
	// One transaction: a clean-up between the two could give identical calls different rounds.
	const round = await gateway.db.transaction(async (tx) => {
		const { key, approval } = await roundOf(tx, caller, action);
		if (approval) return { approval };
		const keyed = { ...action, idempotency_key: key };
		return { keyed, reserved: await reserve(tx, gateway, caller, isRead ? action : keyed) };
	});
	if (round.approval) return approvalAnswer(gateway, round.approval, true);
	const { keyed, reserved } = round;
	const tried = await carryOut(gateway, isRead ? action : keyed, reserved);
	const reply =
		tried.refusalCode === 'APPROVAL_REQUIRED'
			? await requestApproval(gateway, caller, keyed, { on_approval: 'execute' })
			: tried;
	if (reply.refusalCode)
		logRefusal(gateway, reply.result, { endpoint: '/mcp', caller: caller.name });
	return answerReply(gateway, caller, reply);
}
