import { HermesError, invalidData } from './error';
import { type JsonObject, isObject } from './json';
import { checkValue } from './limits';
import { unicodeEscapes } from './text';

export const CONTEXT_HEADER = 'X-Hermes-Context';
export const MAX_CONTEXT_BYTES = 64 * 1024;

/** Checks what a workflow says about an action. An empty context is none. */
export function readContext(given: unknown): JsonObject | undefined | HermesError {
	if (given === undefined || given === null) return undefined;
	if (!isObject(given)) return invalidData('context must be a JSON object.');
	const unfit = checkValue(given);
	if (unfit) return unfit;
	const text = JSON.stringify(given);
	if (Buffer.byteLength(text) > MAX_CONTEXT_BYTES)
		return new HermesError('INPUT_TOO_LARGE', 'The context is larger than 64 kB.');
	return text === '{}' ? undefined : (JSON.parse(text) as JsonObject);
}

/** JSON in ASCII alone, which is all that a header carries safely. */
export function contextHeader(context: JsonObject): string {
	return JSON.stringify(context).replace(/[^ -~]/g, unicodeEscapes);
}
