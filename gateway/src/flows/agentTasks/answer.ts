import { HermesError } from '../../../../core/error';
import { parseJson } from '../../../../core/extract/parse';
import { scanText } from '../../../../core/extract/scan';
import { canonicalJson, isObject, textOf, type Json } from '../../../../core/json';
import { checkValue } from '../../../../core/limits';
import { ASK_USER, SUBMIT_RESULT } from '../../../../core/mcp/names';
import { compileSchema, validationError } from '../../../../core/schema';
import type { TaskRow } from '../../records/agentTasks/row';

/** How a turn ended. */
export type Ending = { answer: Json } | { question: string } | { fault: string; result?: Json };

function check(task: TaskRow, result: Json): Ending {
	const unfit = checkValue(result);
	if (unfit) return { fault: unfit.message };
	const error = validationError(compileSchema(JSON.parse(task.answer_schema))(result, 'result'));
	if (!error) return { answer: result };
	return { fault: `The result does not match the schema: ${error.message}`, result };
}

function isWrittenCall(value: Json): boolean {
	if (Array.isArray(value)) return value.some(isWrittenCall);
	if (!isObject(value)) return false;
	const name = textOf(isObject(value.function) ? value.function.name : value.name);
	const namesTool = name.endsWith(SUBMIT_RESULT) || name.endsWith(ASK_USER);
	return namesTool || textOf(value.token).startsWith('turn_');
}

/** The one JSON value in a text, outside its reasoning. */
function findValue(text: string): { value: Json } | { cause: string } {
	const scan = scanText(text);
	if (!('values' in scan)) return scan;
	if (scan.brokenAside) return scan.brokenAside;
	if (scan.values.some(({ value, isToolCall }) => isToolCall || isWrittenCall(value)))
		return { cause: 'it has a tool call that was written as text, not made' };
	const count = new Set(scan.values.map(({ value }) => canonicalJson(value))).size;
	if (count === 1) return scan.values[0];
	return { cause: count ? 'it has several different JSON values' : 'it has no JSON' };
}

/** Text that the schema accepts stays text. Any other is read as JSON. */
export function readResult(task: TaskRow, result: Json | undefined): Ending {
	if (result === undefined) return { fault: `${SUBMIT_RESULT} was called with no "result".` };
	const asGiven = check(task, result);
	if ('answer' in asGiven || typeof result !== 'string') return asGiven;
	const parsed = parseJson(result, 'The result');
	const found = parsed instanceof HermesError ? findValue(result) : { value: parsed };
	return 'value' in found ? check(task, found.value) : asGiven;
}

/** For a run that ended with no tool call. */
export function readFinalText(task: TaskRow, text: string): Ending {
	const found = findValue(text);
	if ('value' in found) return readResult(task, found.value);
	return { fault: `The run called no tool, and its reply is no result: ${found.cause}.` };
}
