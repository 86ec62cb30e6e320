import { won, type Transaction } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import { plainName, type Caller } from '../../policy/caller';
import { taskOfTurn } from '../../records/agentTasks/read';
import { historyWith, type TaskRow } from '../../records/agentTasks/row';
import { AGENT, lockTasks, moveTask, type Move } from '../../records/agentTasks/transitions';
import { noteMcpCaller } from '../../records/mcpCallers';
import type { Gateway } from '../gateway';
import type { Ending } from './answer';
import { note, storable } from './note';

function moveFor(task: TaskRow, ending: Ending, isLast: boolean): Move {
	if ('answer' in ending) {
		const history = historyWith(task, { type: 'result' });
		return { status: 'completed', history, answer: JSON.stringify(ending.answer) };
	}
	const spent = `The agent gave no valid result by turn ${task.turns + 1}, its last.`;
	if ('question' in ending) {
		const question = storable(ending.question);
		const history = historyWith(task, { type: 'question', text: question });
		if (isLast) return { status: 'failed', history, problem: `${spent} It still had a question.` };
		return { status: 'waiting_for_reply', history, question, question_id: newId('qst') };
	}
	const text = note(ending.fault);
	const result = ending.result === undefined ? undefined : note(JSON.stringify(ending.result));
	const history = historyWith(task, { type: 'failed_turn', text, result });
	if (isLast) return { status: 'failed', history, problem: `${spent} ${text}` };
	return { status: 'queued', history };
}

/** Stores what the agent did in the task's open turn. */
export async function endTurn(
	tx: Transaction,
	gateway: Gateway,
	task: TaskRow,
	ending: Ending,
): Promise<void> {
	const turns = task.turns + 1;
	const move = moveFor(task, ending, turns >= (gateway.config.agent?.max_turns ?? 0));
	const event = { what: 'turn_ended', actor: AGENT, payload: ending };
	won(await moveTask(tx, gateway, task, { ...move, turns }, event));
}

/** Ends the turn that has the token as `read` says. Gives nothing if no open turn has it. */
export function endTurnByToken(
	gateway: Gateway,
	caller: Caller,
	tokenHash: string,
	read: (task: TaskRow) => Ending,
): Promise<Ending | undefined> {
	return gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = await taskOfTurn(tx, tokenHash);
		if (!task) return undefined;
		const ending = read(task);
		await noteMcpCaller(tx, plainName(caller.name), true);
		await endTurn(tx, gateway, task, ending);
		return ending;
	});
}
