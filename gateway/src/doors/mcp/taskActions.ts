import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { buildResult, type HermesResult } from '../../../../core/result';
import type { ActionRequest } from '../../flows/actions/read';
import { enterAction, noteAnswer } from '../../flows/agentTasks/actions';
import { tokenHashIn } from '../../flows/agentTasks/agentKey';
import { TASK_TOKEN } from '../../flows/agentTasks/confine';
import type { Gateway } from '../../flows/gateway';
import { currentDate } from '../../platform/clock';
import type { TaskRow } from '../../records/agentTasks/row';
import { findApproval } from '../../records/approvals/read';
import { inDoubt } from '../../services/outcome';
import { answerOf, approvalAnswer } from './answer';
import { runOnce } from './run';

const DONE_BEFORE = 'This task has done this already.';

/** Takes a turn's token out of a call's arguments. Models also put it under the name `token`. */
export function takeToken(args: unknown): { args: unknown; tokenHash?: string } {
	if (!isObject(args)) return { args };
	const field =
		TASK_TOKEN in args ? TASK_TOKEN : /^turn_[0-9a-f]{24}$/.test(textOf(args.token)) && 'token';
	if (!field) return { args };
	const { [field]: token, ...rest } = args;
	return { args: rest, tokenHash: tokenHashIn(token) };
}

/** However long ago the task did the same, it is given that outcome and nothing runs. */
export async function runInTask(
	gateway: Gateway,
	task: TaskRow,
	request: ActionRequest,
): Promise<JsonObject> {
	const { action } = request.content;
	const entry = await enterAction(gateway, task.id, request);
	const approval = entry.approval_id && (await findApproval(gateway.db, entry.approval_id));
	if (approval) return approvalAnswer(gateway, approval, true);
	if (entry.status !== 'running') {
		const { status, result } = entry;
		const outcome =
			status === 'unknown' ? inDoubt('This task has tried this already.') : { status, result };
		return answerOf(buildResult(action, outcome, currentDate()), true, DONE_BEFORE);
	}
	const { answer, approvalId } = await runOnce(gateway, {
		...request,
		key: entry.key,
		content: { ...request.content, action: { ...action, idempotency_key: entry.key } },
	});
	// If this is lost, the entry's key still leads to the record.
	await noteAnswer(gateway, task.id, entry, answer as HermesResult, approvalId).catch(
		() => undefined,
	);
	return answer;
}
