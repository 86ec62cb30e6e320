import { backoffMs, type Pace } from '../../../../core/retry';
import { now } from '../../platform/clock';
import type { AgentSettings } from '../../platform/config/agentTasks';
import type { Transaction } from '../../platform/database/database';
import { historyOf, type TaskRow } from '../../records/agentTasks/row';
import { AGENT, moveTask } from '../../records/agentTasks/transitions';
import type { Gateway } from '../gateway';
import { note } from './note';

const PACE: Pace = { shortestMs: 1000, share: 1, longestMs: 60_000 };

export const NO_TOOLS =
	"The agent answers without calling a tool, as it does when it has lost the gateway's tools. That happens if it starts before the gateway, or finds it away. Restart the agent, then resume the task.";

export function modelTrouble(error: string): string {
	return note(
		`The agent's run failed: ${error || 'it gave no cause'}. Check its model server, then resume the task.`,
	);
}

/** When the next try is due. The wait grows with the trouble. */
export function nextTry({ outage_since }: TaskRow): Pick<TaskRow, 'outage_since' | 'due_at'> {
	const since = outage_since ?? now();
	return { outage_since: since, due_at: now() + backoffMs(PACE, now() - since) };
}

export function hasLastedTooLong(
	{ outage_since }: TaskRow,
	{ stall_after }: AgentSettings,
): boolean {
	return outage_since !== null && now() - outage_since >= stall_after;
}

export async function stall(
	tx: Transaction,
	gateway: Gateway,
	task: TaskRow,
	move: Partial<TaskRow>,
): Promise<void> {
	await moveTask(
		tx,
		gateway,
		task,
		{ ...move, status: 'stalled' },
		{ what: 'stalled', actor: AGENT },
	);
	gateway.log.warn({ task_id: task.id, problem: move.problem }, 'An agent task stalled');
}

/**
 * Queues the task again, or stalls it. An outage costs no turn, so the latest turns that ended in
 * prose are given back: they were probably its first signs.
 */
export async function waitOutOutage(
	tx: Transaction,
	gateway: Gateway,
	agent: AgentSettings,
	task: TaskRow,
	problem: string,
): Promise<void> {
	const all = historyOf(task);
	const last = all.findLastIndex((entry) => entry.type !== 'failed_turn' || !entry.is_prose);
	const history = all.slice(0, last + 1);
	const refund = {
		history: JSON.stringify(history),
		turns: task.turns - (all.length - history.length),
		problem,
	};
	if (hasLastedTooLong(task, agent)) return stall(tx, gateway, task, refund);
	await moveTask(tx, gateway, task, { status: 'queued', ...refund, ...nextTry(task) });
}
