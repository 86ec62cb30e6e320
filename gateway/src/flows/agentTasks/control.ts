import { HermesError } from '../../../../core/error';
import type { Json } from '../../../../core/json';
import { won } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import { plainName, type Caller } from '../../policy/caller';
import { getTask } from '../../records/agentTasks/read';
import { historyOf, historyWith, type TaskRow } from '../../records/agentTasks/row';
import { lockTasks, moveTask, type Move } from '../../records/agentTasks/transitions';
import type { Gateway } from '../gateway';

const LONGEST_REPLY = 20_000;

type Order = { what: string; payload?: Json; move(task: TaskRow): Move };

function steer(gateway: Gateway, caller: Caller, id: string, order: Order): Promise<TaskRow> {
	return gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = await getTask(tx, caller, id);
		// So that a cancel can be sent again.
		if (task.status === 'cancelled' && order.what === 'cancelled') return task;
		if (task.finished_at !== null)
			throw new HermesError('ALREADY_DECIDED', `The task has already ended as ${task.status}.`);
		const { what, payload, move } = order;
		return won(
			await moveTask(tx, gateway, task, move(task), { what, actor: caller.name, payload }),
		);
	});
}

export async function replyToTask(
	gateway: Gateway,
	caller: Caller,
	id: string,
	text: string,
	questionId?: string,
): Promise<TaskRow> {
	if (!text.trim() || text.length > LONGEST_REPLY)
		throw new HermesError(
			'VALIDATION_ERROR',
			`A reply must have 1 to ${LONGEST_REPLY} characters.`,
		);
	const reply = { type: 'reply', text: text.toWellFormed(), by: plainName(caller.name) } as const;
	function move(task: TaskRow): Move {
		if (!task.question_id)
			throw new HermesError('ALREADY_DECIDED', 'The task is not waiting for a reply.');
		if (questionId && questionId !== task.question_id)
			throw new HermesError(
				'ALREADY_DECIDED',
				'That question is closed. The task has a newer one.',
			);
		return { status: 'queued', history: historyWith(task, reply) };
	}
	return steer(gateway, caller, id, { what: 'replied', payload: { text: reply.text }, move });
}

/** Starts the task again. Of its history only the actions stay, since they cannot be undone. */
export function forgetTask(gateway: Gateway, caller: Caller, id: string): Promise<TaskRow> {
	const move = (task: TaskRow): Move => {
		const actions = historyOf(task).filter(
			(entry) => entry.type === 'action' && (!entry.is_read || entry.approval_id),
		);
		return { status: 'queued', history: JSON.stringify(actions), turns: 0 };
	};
	return steer(gateway, caller, id, { what: 'forgotten', move });
}

/** Keeps the history. An open question is put again; otherwise a new turn starts. */
export function rememberTask(gateway: Gateway, caller: Caller, id: string): Promise<TaskRow> {
	const move = ({ status, question }: TaskRow): Move =>
		question === null ? { status: 'queued' } : { status, question, question_id: newId('qst') };
	return steer(gateway, caller, id, { what: 'remembered', move });
}

export function cancelTask(gateway: Gateway, caller: Caller, id: string): Promise<TaskRow> {
	const move = (): Move => ({
		status: 'cancelled',
		problem: `${plainName(caller.name)} cancelled the task.`,
	});
	return steer(gateway, caller, id, { what: 'cancelled', move });
}
