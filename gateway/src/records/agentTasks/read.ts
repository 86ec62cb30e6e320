import { now } from '../../platform/clock';
import { first, type Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { notLeased } from '../leases';
import { bytesOf, type Page, type PageQuery, type Table } from '../pages';
import { getRecord, listRecords } from '../rows';
import { MESSAGES_IN_CHAT, type Chat } from '../telegram';
import type { TaskRow } from './row';

const AGENT_TASKS: Table = {
	name: 'agent_tasks',
	bytes: bytesOf('prompt', 'answer_schema', 'context', 'history', 'question', 'answer', 'problem'),
};
const WAITING = "SELECT * FROM agent_tasks t WHERE status = 'waiting_for_reply'";
const QUESTION_PARTS = `${MESSAGES_IN_CHAT} AND m.record_id = t.id AND m.subject = t.question_id`;

export function getTask(reader: Reader, caller: Caller, id: string): Promise<TaskRow> {
	return getRecord<TaskRow>(reader, 'agent_tasks', caller, id);
}

export function listAgentTasks(
	reader: Reader,
	caller: Caller,
	query: PageQuery,
): Promise<Page<TaskRow>> {
	return listRecords<TaskRow>(reader, AGENT_TASKS, caller, query);
}

export function findTask(reader: Reader, id: string): Promise<TaskRow | undefined> {
	return first<TaskRow>(reader, 'SELECT * FROM agent_tasks WHERE id = ?', id);
}

/** The tasks with an action that waits for approval, but for those whose turn will tell them of it. */
export function findTasksWithApprovals(reader: Reader): Promise<TaskRow[]> {
	return reader.all<TaskRow>(
		"SELECT * FROM agent_tasks WHERE waiting_actions > 0 AND status NOT IN ('queued', 'running')",
	);
}

/** Up to two tasks that have a run which may still call tools, one with an open turn first. */
export function findTasksWithRuns(
	reader: Reader,
): Promise<Array<TaskRow & { has_open_turn: 0 | 1 }>> {
	const text = `SELECT t.*, r.has_open_turn FROM agent_tasks t JOIN (
			SELECT task_id, max(CASE WHEN token_hash IS NULL THEN 0 ELSE 1 END) AS has_open_turn
			FROM agent_runs WHERE expires_at > ? GROUP BY task_id) r ON r.task_id = t.id
		ORDER BY r.has_open_turn DESC LIMIT 2`;
	return reader.all(text, now());
}

export function findTaskByKey(reader: Reader, task: TaskRow): Promise<TaskRow | undefined> {
	const text = 'SELECT * FROM agent_tasks WHERE requester = ? AND idempotency_key = ?';
	return first<TaskRow>(reader, text, task.requester, task.idempotency_key);
}

/** The oldest task that is due a turn, and whose turn nobody is starting. */
export function findDueTask(reader: Reader): Promise<TaskRow | undefined> {
	const text = `SELECT * FROM agent_tasks t WHERE status = 'queued' AND due_at <= ?
		AND ${notLeased('turn', 't.id')} ORDER BY id LIMIT 1`;
	return first<TaskRow>(reader, text, now());
}

/** The task whose open turn has this token. */
export function taskOfTurn(reader: Reader, tokenHash: string | null): Promise<TaskRow | undefined> {
	const text = `SELECT t.* FROM agent_runs r JOIN agent_tasks t ON t.id = r.task_id
		WHERE r.token_hash = ?`;
	return first<TaskRow>(reader, text, tokenHash);
}

/** The ten oldest that have not ended. */
export function findOpenTasks(reader: Reader): Promise<TaskRow[]> {
	return reader.all<TaskRow>(`SELECT * FROM agent_tasks
		WHERE status IN ('queued', 'running', 'waiting_for_reply', 'waiting_for_approval', 'stalled') ORDER BY id LIMIT 10`);
}

export function findStalledTasks(reader: Reader): Promise<TaskRow[]> {
	return reader.all<TaskRow>(
		"SELECT * FROM agent_tasks WHERE status = 'stalled' ORDER BY id LIMIT 10",
	);
}

/** The oldest task whose question has not been sent to the chat in full. */
export function findUnsentQuestion(
	reader: Reader,
	{ bot, chat_id }: Chat,
): Promise<TaskRow | undefined> {
	const text = `${WAITING} AND NOT EXISTS (${QUESTION_PARTS} AND m.parts_left = 0) ORDER BY id LIMIT 1`;
	return first<TaskRow>(reader, text, bot, chat_id);
}

/** A question that was sent after the message cannot be what it answers. */
export function findQuestionsBefore(
	reader: Reader,
	{ bot, chat_id }: Chat,
	messageId: number,
): Promise<TaskRow[]> {
	const text = `${WAITING} AND EXISTS (${QUESTION_PARTS} AND m.message_id < ?) ORDER BY id LIMIT 10`;
	return reader.all<TaskRow>(text, bot, chat_id, messageId);
}
