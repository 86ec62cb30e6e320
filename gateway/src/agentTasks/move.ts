import type { Json } from '../../../core/json';
import { audit } from '../audit/log';
import { emit } from '../events/emit';
import { wakeWaiters } from '../events/waits';
import type { Gateway } from '../gateway';
import { update, type Sql } from '../store/database';
import { presentTask, type TaskRow } from './record';

export type Move = Partial<TaskRow> & Pick<TaskRow, 'status'>;

/** The actor for what the agent did in a turn. */
export const AGENT = 'hermes-agent';
const ENDED: Array<TaskRow['status']> = ['completed', 'failed', 'cancelled'];

export function auditTask(
	tx: Sql,
	task: TaskRow,
	what: string,
	actor: string,
	payload?: Json,
): Promise<void> {
	return audit(tx, {
		type: `agent_task.${what}`,
		actor,
		requester: task.requester,
		correlation_id: JSON.parse(task.correlation_id),
		record_id: task.id,
		facts: { status: task.status, turns: task.turns },
		payload,
	});
}

/** Changes a task's status. Its open turn ends: the token goes stale, and the run is due a stop. */
export async function moveTask(
	tx: Sql,
	gateway: Gateway,
	task: TaskRow,
	move: Move,
): Promise<TaskRow> {
	// A run that is still being started keeps its lease, since there is no id to stop it by yet.
	const text = `UPDATE agent_runs SET token_hash = NULL,
		due_at = CASE WHEN run_id IS NULL THEN due_at ELSE 0 END
		WHERE task_id = ? AND token_hash IS NOT NULL`;
	await tx.run(text, task.id);
	const hasEnded = ENDED.includes(move.status);
	const moved = await update(tx, 'agent_tasks', task, {
		question: null,
		question_id: null,
		problem: null,
		unreachable_since: null,
		due_at: 0,
		finished_at: hasEnded ? Date.now() : null,
		...move,
	});
	if (hasEnded || moved.question_id) {
		const type = hasEnded ? 'agent_task.finished' : 'agent_task.question';
		await emit(tx, gateway, type, task.requester, () => presentTask(moved));
	}
	if (hasEnded) await wakeWaiters(tx, task.id);
	gateway.wake();
	return moved;
}
