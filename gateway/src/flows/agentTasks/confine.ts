import { HermesError } from '../../../../core/error';
import { findPattern } from '../../../../core/patterns';
import { environmentOf, type Caller } from '../../policy/caller';
import { findTasksWithRuns, taskOfTurn } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import type { Gateway } from '../gateway';
import type { OfferedTool } from '../actions/routeRegistry';
import { agentKeyNames, mayBeAgent } from './agentKey';

export const TASK_TOKEN = 'task_token';

export function mayUse(task: TaskRow, { route, label, name }: OfferedTool): boolean {
	return (
		task.routes === null || !!findPattern(JSON.parse(task.routes) as string[], [route, label, name])
	);
}

function refusal(rule: string, message: string): HermesError {
	return new HermesError('BLOCKED_ACTION', `Nothing was done. ${message}`, { rule });
}

function turnIsOver(): HermesError {
	const message = `This ${TASK_TOKEN} is wrong, or your turn is over. If you have already submitted or asked, stop. Otherwise copy the token exactly from your instructions.`;
	return refusal('task: token', message);
}

/** The tasks whose runs may have made a call that has no token. */
async function suspects(gateway: Gateway, caller: Caller): Promise<TaskRow[]> {
	if (!(await mayBeAgent(gateway, caller))) return [];
	const tasks = await findTasksWithRuns(gateway.db);
	if (tasks.length === 0 || tasks.some(({ has_open_turn }) => has_open_turn)) return tasks;
	// A run goes on for a moment after its turn, until the stop reaches it.
	if ((await agentKeyNames(gateway.db)).length > 0) throw turnIsOver();
	return [];
}

/**
 * The task that a tool call belongs to, if any: the one that its token names, or with no token the
 * only one that has a run. Throws if the task may not use the tool.
 */
export async function taskBehind(
	gateway: Gateway,
	caller: Caller,
	tool: OfferedTool,
	tokenHash: string | undefined,
): Promise<TaskRow | undefined> {
	const named = tokenHash && (await taskOfTurn(gateway.db, tokenHash));
	if (tokenHash && !named) throw turnIsOver();
	const [task, another] = named ? [named] : await suspects(gateway, caller);
	if (another)
		throw refusal(
			'task: token',
			`Call it again with ${TASK_TOKEN} set to the token from your instructions.`,
		);
	if (task && environmentOf(task) !== environmentOf(caller))
		throw refusal(
			'task: environment',
			`This task is for ${environmentOf(task)}, and the agent's key is for ${environmentOf(caller)}. Give your result without tools, and say that the task needs a key of the agent's environment.`,
		);
	if (task && !mayUse(task, tool))
		throw refusal(
			'task: routes',
			`This task may not use ${tool.name}. Use only the tools that your instructions name.`,
		);
	return task;
}
