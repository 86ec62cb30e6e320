import type { Json } from '../../../../core/json';
import { now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { closeTurns } from '../agentRuns';
import { audit } from '../audit/entries';
import { emit, type Waker } from '../events';
import { changeRow, insertRow } from '../rows';
import { wakeWaiters } from '../waits';
import { presentTask, waitingActions, type HistoryEntry, type TaskRow } from './row';

export type Move = Partial<TaskRow> & Pick<TaskRow, 'status'>;
/** For the audit log: what happened, and who did it. */
type TaskEvent = { what: string; actor: string; payload?: Json };

/** The actor for what the agent did in a turn. */
export const AGENT = 'hermes-agent';
const ENDED: Array<TaskRow['status']> = ['completed', 'failed', 'cancelled'];

/** A task and its runs change together, so a transaction takes this before it reads them. */
export function lockTasks(tx: Transaction): Promise<void> {
	return tx.lock('agent tasks');
}

function auditTask(tx: Transaction, task: TaskRow, { what, actor, payload }: TaskEvent): void {
	audit(tx, {
		type: `agent_task.${what}`,
		actor,
		requester: task.requester,
		correlation_id: JSON.parse(task.correlation_id),
		record_id: task.id,
		facts: { status: task.status, turns: task.turns },
		payload,
	});
}

/** Gives nothing if another task has its key. */
export async function addTask(tx: Transaction, task: TaskRow): Promise<TaskRow | undefined> {
	if (!(await insertRow(tx, 'agent_tasks', task))) return undefined;
	auditTask(tx, task, { what: 'started', actor: task.requester, payload: { prompt: task.prompt } });
	return task;
}

/** Changes a task's status. Its open turn ends: the token goes stale, and the run is due a stop. */
export async function moveTask(
	tx: Transaction,
	gateway: Waker,
	task: TaskRow,
	move: Move,
	event?: TaskEvent,
): Promise<TaskRow | undefined> {
	const { status, turns, question_id } = task;
	const hasEnded = ENDED.includes(move.status);
	const moved = await changeRow(
		tx,
		'agent_tasks',
		task,
		{ status, turns, question_id },
		{
			question: null,
			question_id: null,
			problem: null,
			unreachable_since: null,
			outage_since: null,
			silent_since: null,
			due_at: 0,
			finished_at: hasEnded ? now() : null,
			...move,
		},
	);
	if (!moved) return undefined;
	await closeTurns(tx, task.id);
	if (event) auditTask(tx, moved, event);
	const news = hasEnded
		? 'finished'
		: moved.question_id
			? 'question'
			: move.status === 'stalled' && 'stalled';
	if (news) await emit(tx, gateway, `agent_task.${news}`, task.requester, () => presentTask(moved));
	if (hasEnded) await wakeWaiters(tx, task.id);
	gateway.wake();
	return moved;
}

/** Stores what the task's actions add to its history or change in it. Its status and turn stay as they are. */
export async function saveHistory(
	tx: Transaction,
	task: TaskRow,
	entries: HistoryEntry[],
): Promise<TaskRow> {
	const change = { history: JSON.stringify(entries), waiting_actions: waitingActions(entries) };
	if (change.history === task.history) return task;
	return won(await changeRow(tx, 'agent_tasks', task, { turns: task.turns }, change));
}

/** The agent has accepted its turn, which stays open. */
export function markTaskRunning(tx: Transaction, task: TaskRow): Promise<TaskRow | undefined> {
	const running = { status: 'running', problem: null, unreachable_since: null } as const;
	return changeRow(tx, 'agent_tasks', task, { status: 'queued' }, running);
}

/** What holds this task back until `due_at` holds back every queued task that is due before `othersBefore`. */
export async function holdBackQueue(
	tx: Transaction,
	task: TaskRow,
	hold: Pick<TaskRow, 'due_at' | 'problem' | 'unreachable_since'>,
	othersBefore: number,
): Promise<void> {
	const { due_at, problem, unreachable_since: since } = hold;
	const text = `UPDATE agent_tasks SET due_at = ?, problem = ?,
		unreachable_since = CASE WHEN ? = 1 THEN coalesce(unreachable_since, ?) END
		WHERE status = 'queued' AND (id = ? OR due_at < ?)`;
	await tx.run(text, due_at, problem, Number(since !== null), since, task.id, othersBefore);
}

export async function retryTasksNow(tx: Transaction): Promise<void> {
	await tx.run("UPDATE agent_tasks SET due_at = 0 WHERE status = 'queued' AND due_at > ?", now());
}
