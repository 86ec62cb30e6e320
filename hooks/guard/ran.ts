// What became of a tool's run, whether the engine ran it or the guard called it.
import type { INode, INodeExecutionData, ITaskData } from 'n8n-workflow';
import { HermesError } from '../../core/error';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../../core/json';
import { carriesRefusal, startsAsJson } from '../../core/refusal';
import { inDoubt, refusalOutcome, type Outcome } from '../../core/result';
import { neverArrived } from '../../core/retry';
import type { AgentTool, GuardFunctions } from './n8nInternals';
import { AI_NODES, nodeNamed, type Attached } from './tools';

/** `code` is an HTTP status or a network error's code, if n8n gives one. */
export type Ran = { output: Json } | { failure: string; code: string };

/** Some tools give their errors as text. */
const ERROR_TEXT = /^(?:HTTP (\d+) )?(?:There was an error|Error(?: during node execution)?):/;
/** Under an older agent, n8n 1 keeps only its own words for a 404. */
const NOT_FOUND =
	/^(?:Error during node execution: )?The resource you are requesting could not be found/;
const LONGEST_MESSAGE = 1000;

function parsed(value: Json | undefined): Json {
	try {
		return typeof value === 'string' && /^\s*[[{]/.test(value)
			? (JSON.parse(value) as Json)
			: (value ?? null);
	} catch {
		return value ?? null;
	}
}

/** The tool's own answer, out of n8n's items and the wrappings of its Code and MCP tools. */
function unwrap(given: Json | undefined): Json {
	const value = parsed(given);
	if (Array.isArray(value)) return value.length === 1 ? unwrap(value[0]) : value;
	if (!isObject(value)) return value;
	const names = Object.keys(value).sort().join();
	if (names === 'response,structuredContent') return value.structuredContent ?? null;
	if (names === 'text,type' && value.type === 'text') return parsed(value.text);
	return names === 'response' ? unwrap(value.response) : value;
}

function failureIn(thrown: unknown): Ran {
	const { message, description, httpCode, cause, errorResponse } = fieldsOf(thrown);
	const code = httpCode ?? fieldsOf(cause).httpCode ?? fieldsOf(errorResponse).httpCode;
	const failure = [...new Set([message, description])].map(textOf).join(' ').trim();
	return {
		failure: failure.slice(0, LONGEST_MESSAGE).toWellFormed(),
		code: String(code ?? (NOT_FOUND.test(textOf(message)) ? 404 : '')),
	};
}

function outputIn(given: Json): Ran {
	const output = unwrap(given);
	const [isError, httpCode] = ERROR_TEXT.exec(textOf(output)) ?? [];
	return isError ? failureIn({ message: output, httpCode }) : { output };
}

export const itemsOf = (task: ITaskData | undefined): INodeExecutionData[] | null | undefined =>
	(task?.data?.ai_tool ?? task?.data?.main)?.[0];

export function ranByEngine(task: ITaskData | undefined): Ran {
	if (task?.error) return failureIn(task.error);
	const items = itemsOf(task);
	return items
		? outputIn(items.map(({ json }) => json as JsonObject))
		: failureIn({ message: 'It gave no answer.' });
}

export const isMcp = (n8n: GuardFunctions, { nodeName }: Attached): boolean =>
	!!nodeNamed(n8n, nodeName)?.type.endsWith('.mcpClientTool');

export async function callDirectly(
	n8n: GuardFunctions,
	loaded: AgentTool[],
	{ tool, data }: { tool: Attached; data: JsonObject },
): Promise<Ran> {
	const own = loaded.find(({ name }) => name === tool.name) as AgentTool;
	return await ranBy(n8n, tool, own.invoke(data));
}

export async function ranBy(
	n8n: GuardFunctions,
	tool: Attached,
	invoked: Promise<unknown>,
): Promise<Ran> {
	return await invoked.then(
		// An MCP tool's answer is a list, and its error a text.
		(answer) =>
			isMcp(n8n, tool) && typeof parsed(answer as Json) === 'string'
				? failureIn({ message: answer })
				: outputIn(answer as Json),
		failureIn,
	);
}

/** A tool of many steps may have acted before the step that was refused. */
function certainlyDidNothing({ type }: INode, code: string): boolean {
	const isOneRequest = !type.startsWith(AI_NODES) || type.endsWith('HttpRequest');
	return isOneRequest && (/^4\d\d$/.test(code) || neverArrived(code, false));
}

export function outcomeOf(ran: Ran, node: INode, isRead: boolean): Outcome {
	if ('failure' in ran) {
		const said = `The tool failed${ran.code && ` (${ran.code})`}: ${ran.failure.replace(/\.?$/, '.')}`;
		return isRead || certainlyDidNothing(node, ran.code)
			? refusalOutcome(new HermesError('SERVICE_ERROR', said))
			: inDoubt(said);
	}
	const { output: result } = ran;
	if (isRead || !(carriesRefusal(result) || startsAsJson(textOf(result))))
		return { status: 'completed', result };
	return { ...inDoubt("The tool's answer holds a refusal or cannot be read."), result };
}
