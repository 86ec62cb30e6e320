import { HermesError, invalidData } from '../../../../core/error';
import { parseJson } from '../../../../core/extract/parse';
import { isObject, textOf, type JsonObject } from '../../../../core/json';
import { ASK_USER, SUBMIT_RESULT } from '../../../../core/mcp/names';
import { tokenHashIn } from '../../flows/agentTasks/agentKey';
import { readResult, type Ending } from '../../flows/agentTasks/answer';
import { TASK_TOKEN } from '../../flows/agentTasks/confine';
import { endTurnByToken } from '../../flows/agentTasks/turn';
import type { Gateway } from '../../flows/gateway';
import type { Caller } from '../../policy/caller';
import type { TaskRow } from '../../records/agentTasks/row';
import type { Tool } from './tool';

const LONGEST_QUESTION = 20_000;
const OVER = 'Your turn is over. Call no more tools, and stop.';
const STALE =
	'Nothing was changed: this token is wrong, or its turn is over. If you have already submitted or asked, stop. Otherwise copy the token exactly from your instructions.';

function readQuestion(_task: TaskRow, args: JsonObject): Ending {
	const question = textOf(args.question).replaceAll('\0', '').trim();
	if (question && question.length <= LONGEST_QUESTION) return { question };
	throw invalidData(`question must be text of 1 to ${LONGEST_QUESTION} characters.`);
}

function turnTool(
	gateway: Gateway,
	caller: Caller,
	[name, description]: [string, string],
	fields: Record<string, object>,
	read: (task: TaskRow, args: JsonObject) => Ending,
): Tool {
	const token = { type: 'string', description: 'The token from your instructions' };
	const properties = { token, ...fields };
	async function call(given: unknown): Promise<JsonObject> {
		const args = typeof given === 'string' ? parseJson(given, 'The arguments', true) : given;
		if (args instanceof HermesError) throw args;
		if (!isObject(args)) throw invalidData('The arguments must be an object with a token.');
		const hash = tokenHashIn(args.token ?? args[TASK_TOKEN]) ?? '';
		const ending = await endTurnByToken(gateway, caller, hash, (task) =>
			read(task, gateway.redact(args)),
		);
		if (!ending) return { success: false, note: STALE };
		if ('fault' in ending) return { success: false, error: ending.fault, note: OVER };
		return { success: true, note: OVER };
	}
	const required = Object.keys(properties);
	return {
		definition: { name, description, inputSchema: { type: 'object', required, properties } },
		call,
	};
}

/** Listed with or without a task, because Hermes Agent lists tools only when it starts. */
export function agentTaskTools(gateway: Gateway, caller: Caller): Tool[] {
	if (!gateway.config.agent) return [];
	return [
		turnTool(
			gateway,
			caller,
			[SUBMIT_RESULT, 'Give the final answer to your task. This ends your turn.'],
			{
				result: {
					type: 'string',
					description: "The answer as JSON, matching the task's JSON Schema",
				},
			},
			(task, args) => readResult(task, args.result),
		),
		turnTool(
			gateway,
			caller,
			[ASK_USER, 'Ask the person one question about your task. This ends your turn.'],
			{ question: { type: 'string', description: 'The question, in plain text' } },
			readQuestion,
		),
	];
}
