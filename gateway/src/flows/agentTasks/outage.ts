import { textOf, type JsonObject } from '../../../../core/json';
import { backoffMs, type Pace } from '../../../../core/retry';
import { now } from '../../platform/clock';
import type { AgentSettings } from '../../platform/config/agentTasks';
import type { Transaction } from '../../platform/database/database';
import type { TaskRow } from '../../records/agentTasks/row';
import { AGENT, moveTask } from '../../records/agentTasks/transitions';
import type { Gateway } from '../gateway';
import { note } from './note';

const PACE: Pace = { shortestMs: 1000, share: 1, longestMs: 60_000 };

export const NO_TOOLS =
	"The agent answers without calling a tool, as it does when it has lost the gateway's tools. That happens if it starts before the gateway, or finds it away. Restart the agent, then resume the task. If that does not help, check that its model can call tools.";

/** What the agent gives as a run's reply when the model sent it nothing, or only reasoning. */
const EMPTY_REPLY =
	/^(?:$|\(empty\)|⚠\uFE0F? (?:No reply:|The model produced only internal reasoning))/;

/** Says so if a run came to nothing because of the agent's model server. */
export function modelTrouble({ status, output, error }: JsonObject): string | undefined {
	const remedy = 'Check its model server, then resume the task.';
	if (status === 'failed')
		return note(`The agent's run failed: ${textOf(error) || 'it gave no cause'}. ${remedy}`);
	const isEmpty = status === 'completed' && EMPTY_REPLY.test(textOf(output).trim());
	return isEmpty ? `The agent's model gave an empty reply. ${remedy}` : undefined;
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

/** Queues the task again, after a wait that grows with the outage, or stalls it. It costs no turn. */
export async function waitOutOutage(
	tx: Transaction,
	gateway: Gateway,
	{ stall_after }: AgentSettings,
	task: TaskRow,
	problem: string,
): Promise<void> {
	const at = now();
	const outage_since = task.outage_since ?? at;
	if (at - outage_since >= stall_after) return stall(tx, gateway, task, { problem });
	await moveTask(tx, gateway, task, {
		status: 'queued',
		problem,
		outage_since,
		silent_since: problem === NO_TOOLS ? (task.silent_since ?? at) : null,
		due_at: at + backoffMs(PACE, at - outage_since),
	});
}
