import { HermesError } from '../../../../core/error';
import { textOf, type Json } from '../../../../core/json';
import type { HermesResult } from '../../../../core/result';
import { isoTime, now } from '../../platform/clock';
import { won, type Reader, type Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import type { Caller } from '../../policy/caller';
import { findTask, findTasksWithApprovals } from '../../records/agentTasks/read';
import {
	historyOf,
	waitingActions,
	type ActionEntry,
	type HistoryEntry,
	type TaskRow,
} from '../../records/agentTasks/row';
import { lockTasks, moveTask, saveHistory } from '../../records/agentTasks/transitions';
import { approvalResult } from '../../records/approvals/present';
import { findApproval, findApprovalByKey } from '../../records/approvals/read';
import { approvedAction } from '../../records/approvals/row';
import { findExecution, findExecutionByKey } from '../../records/executions/read';
import { resultOf } from '../../records/executions/row';
import type { Gateway } from '../gateway';
import type { ActionRequest } from '../actions/read';
import { handlerFor, onlyReads } from '../actions/routeRegistry';
import { LONGEST_NOTE, note } from './note';

const MOST_ACTIONS = 200;
/** After these, trying again is no repeat. */
const NOT_DONE = ['failed', 'expired'];

const isAction = (entry: HistoryEntry): entry is ActionEntry => entry.type === 'action';
const callerOf = ({ requester }: ActionEntry): Caller => ({ name: requester, role: 'agent' });

/** The history goes into every later turn, so a long value is kept as the start of its text. */
function kept(value: Json | undefined): Json | undefined {
	const text = JSON.stringify(value ?? null);
	return text.length > LONGEST_NOTE ? note(text) : (value ?? undefined);
}

function withOutcome(entry: ActionEntry, { status, result, error }: HermesResult): ActionEntry {
	const execution_id = textOf(error?.details.execution_id) || entry.execution_id;
	const isKept = status === 'completed' && !entry.is_read;
	return {
		...entry,
		status,
		execution_id,
		result: isKept ? kept(result) : undefined,
		error: error ? note(error.message) : undefined,
	};
}

/** The entry as its approval or execution now stands. */
async function current(reader: Reader, gateway: Gateway, entry: ActionEntry): Promise<ActionEntry> {
	if (!['running', 'unknown', 'approval_pending'].includes(entry.status)) return entry;
	const approval = entry.approval_id
		? await findApproval(reader, entry.approval_id)
		: await findApprovalByKey(reader, callerOf(entry), entry.key);
	if (approval) {
		const approved = approval.edited_data ? approvedAction(approval) : undefined;
		const asked: ActionEntry = {
			...entry,
			status: 'approval_pending',
			approval_id: approval.id,
			decided_by: approval.decided_by ?? undefined,
			approved_data: kept(approved?.data),
			edited_content_key: approval.edited_content_key ?? undefined,
		};
		const outcome = await approvalResult(reader, gateway, approval);
		return outcome ? withOutcome(asked, outcome) : asked;
	}
	const execution = entry.execution_id
		? await findExecution(reader, entry.execution_id)
		: await findExecutionByKey(reader, callerOf(entry), entry.key);
	// An approval that retention has removed can no longer be waited for.
	if (!execution) return entry.approval_id ? { ...entry, status: 'unknown' } : entry;
	return execution.status === 'running' ? entry : withOutcome(entry, resultOf(execution));
}

async function currentHistory(
	reader: Reader,
	gateway: Gateway,
	task: TaskRow,
): Promise<HistoryEntry[]> {
	return Promise.all(
		historyOf(task).map((entry) => (isAction(entry) ? current(reader, gateway, entry) : entry)),
	);
}

/** Brings the outcomes in its history up to date. The tasks must be locked. */
export async function refreshActions(
	tx: Transaction,
	gateway: Gateway,
	task: TaskRow,
): Promise<TaskRow> {
	return saveHistory(tx, task, await currentHistory(tx, gateway, task));
}

/**
 * Puts the action into the task's history before it can run, so that no crash can hide it. Gives
 * the earlier entry instead, if the task has taken this action before.
 */
export function enterAction(
	gateway: Gateway,
	taskId: string,
	{ caller, content: { action, route, contentKey } }: ActionRequest,
): Promise<ActionEntry> {
	return gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = won(await findTask(tx, taskId));
		const history = await currentHistory(tx, gateway, task);
		const earlier = history
			.filter(isAction)
			.findLast((entry) => [entry.content_key, entry.edited_content_key].includes(contentKey));
		const isSpent =
			earlier &&
			(NOT_DONE.includes(earlier.status) || (earlier.is_read && earlier.status === 'completed'));
		if (earlier && !isSpent) return (await saveHistory(tx, task, history)) && earlier;

		// A model in a loop must not fill the history with one call.
		const others = history.filter((entry) => entry !== earlier || earlier.approval_id);
		if (others.filter(isAction).length >= MOST_ACTIONS)
			throw new HermesError(
				'LIMIT_EXCEEDED',
				`A task may take ${MOST_ACTIONS} actions. Give your result.`,
			);
		const entry: ActionEntry = {
			type: 'action',
			route,
			data: kept(action.data),
			status: 'running',
			is_read: onlyReads(gateway, action, await handlerFor(tx, gateway, caller, route)),
			requester: caller.name,
			key: newId('act'),
			content_key: contentKey,
			at: isoTime(now()),
		};
		await saveHistory(tx, task, [...others, entry]);
		return entry;
	});
}

/** Notes how a call was answered. Its turn may be over by now. */
export function noteAnswer(
	gateway: Gateway,
	taskId: string,
	{ key }: ActionEntry,
	answer: HermesResult,
	approval_id: string | undefined,
): Promise<void> {
	return gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = won(await findTask(tx, taskId));
		const history = historyOf(task).map(async (entry) => {
			if (!isAction(entry) || entry.key !== key) return entry;
			return approval_id
				? current(tx, gateway, { ...entry, approval_id })
				: withOutcome(entry, answer);
		});
		await saveHistory(tx, task, await Promise.all(history));
	});
}

/** Keeps histories up to date, and gives a turn to a task that waited for one of the outcomes. */
export async function followApprovals(gateway: Gateway): Promise<void> {
	const { db, config } = gateway;
	if (!config.agent) return;
	for (const seen of await findTasksWithApprovals(db)) {
		if (waitingActions(await currentHistory(db, gateway, seen)) === seen.waiting_actions) continue;
		await db.transaction(async (tx) => {
			await lockTasks(tx);
			const before = won(await findTask(tx, seen.id));
			if (before.status !== seen.status) return;
			const task = await refreshActions(tx, gateway, before);
			if (task.status.startsWith('waiting') && task.waiting_actions !== before.waiting_actions)
				await moveTask(
					tx,
					gateway,
					task,
					{ status: 'queued' },
					{ what: 'woken', actor: 'gateway' },
				);
		});
	}
}
