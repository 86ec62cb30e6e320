import type { AGENT_TASK_STATUSES } from '../../../../core/api';
import { HermesError } from '../../../../core/error';
import type { Json, JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome, type HermesResult } from '../../../../core/result';
import { isoTime, now } from '../../platform/clock';
import { plainName } from '../../policy/caller';

export type TaskRow = {
	id: string;
	requester: string;
	environment: string | null;
	/** As JSON, like `correlation_id`, `answer_schema`, `context`, `history` and `answer`. */
	idempotency_key: string | null;
	correlation_id: string;
	status: (typeof AGENT_TASK_STATUSES)[number];
	prompt: string;
	answer_schema: string;
	context: string;
	history: string;
	question: string | null;
	question_id: string | null;
	/** How many turns have ended. */
	turns: number;
	answer: string | null;
	/** Why it waits, stalled or failed. */
	problem: string | null;
	unreachable_since: number | null;
	/** Since when its runs have been accepted and have come to nothing. */
	outage_since: number | null;
	/** Since when its runs have only replied in text, with no sign that the agent has its tools. */
	silent_since: number | null;
	/** The patterns of the routes that it may use, as JSON. Null allows all. */
	routes: string | null;
	role: string | null;
	/** How many actions in its history wait for an approval's outcome. */
	waiting_actions: number | null;
	/** When a queued task is next tried. */
	due_at: number;
	created_at: number;
	finished_at: number | null;
};

/** An action that the task took, and what became of it. */
export type ActionEntry = {
	type: 'action';
	route: string;
	data?: Json;
	status: HermesResult['status'] | 'running';
	is_read: boolean;
	result?: Json;
	error?: string;
	approval_id?: string;
	decided_by?: string;
	approved_data?: Json;
	execution_id?: string;
	/** The agent's key name, and the idempotency key that the action was sent with. */
	requester: string;
	key: string;
	/** The content keys of the action as it was asked for, and as an approver edited it. */
	content_key: string;
	edited_content_key?: string;
	at: string | null;
};

export type HistoryEntry =
	| ActionEntry
	| { type: 'question'; text: string }
	| { type: 'reply'; text: string; by: string }
	| { type: 'failed_turn'; text: string; result?: string }
	| { type: 'result' };

export function historyOf(task: TaskRow): HistoryEntry[] {
	return JSON.parse(task.history);
}

export function waitingActions(history: HistoryEntry[]): number {
	return history.filter((entry) => entry.type === 'action' && entry.status === 'approval_pending')
		.length;
}

export function historyWith(task: TaskRow, entry: HistoryEntry): string {
	return JSON.stringify([...historyOf(task), { ...entry, at: isoTime(now()) }]);
}

function taskResult(task: TaskRow, answer: Json): HermesResult | null {
	if (task.finished_at === null) return null;
	const subject = {
		action: 'agent_task',
		correlation_id: JSON.parse(task.correlation_id) as string,
		idempotency_key: JSON.parse(task.idempotency_key ?? '""') as string,
	};
	const [task_id, at] = [task.id, new Date(task.finished_at)];
	if (task.status === 'completed')
		return buildResult(subject, { status: 'completed', result: { task_id, answer } }, at);
	const code = task.status === 'cancelled' ? 'TASK_CANCELLED' : 'TASK_FAILED';
	const error = new HermesError(code, task.problem ?? '', { task_id });
	return buildResult(subject, { ...refusalOutcome(error), result: { task_id } }, at);
}

export function presentTask(task: TaskRow): JsonObject {
	const { id, status, requester, environment, prompt, question, question_id, turns } = task;
	const answer: Json = JSON.parse(task.answer ?? 'null');
	return {
		id,
		status,
		requester: plainName(requester),
		environment,
		correlation_id: JSON.parse(task.correlation_id),
		prompt,
		schema: JSON.parse(task.answer_schema),
		context: JSON.parse(task.context),
		routes: JSON.parse(task.routes ?? 'null'),
		role: task.role,
		history: historyOf(task).map((entry) => ({
			...entry,
			content_key: undefined,
			edited_content_key: undefined,
		})),
		question,
		question_id,
		turns,
		problem: task.problem,
		answer,
		outcome: taskResult(task, answer),
		created_at: isoTime(task.created_at),
		finished_at: isoTime(task.finished_at),
	};
}
