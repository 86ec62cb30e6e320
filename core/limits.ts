import { HermesError, invalidData } from './error';

export const MAX_BYTES = 1024 * 1024;
export const MAX_DEPTH = 64;
export const MAX_ACTIONS = 1000;
export const MAX_TITLE = 200;
export const MAX_REASON = 2000;
/** More than common servers take, so that no address that could work is refused. */
const MAX_ADDRESS = 65_536;

export function tooDeep(): HermesError {
	return new HermesError('INPUT_TOO_LARGE', `The input is nested deeper than ${MAX_DEPTH} levels.`);
}

export function checkLength(text: string): HermesError | undefined {
	if (Buffer.byteLength(text) <= MAX_BYTES) return undefined;
	return new HermesError('INPUT_TOO_LARGE', 'The input is larger than 1 MiB.');
}

export function checkAddress(address: string): HermesError | undefined {
	if (address.length <= MAX_ADDRESS) return undefined;
	const message = `The address, with its query, would be longer than ${MAX_ADDRESS} characters.`;
	return new HermesError('INPUT_TOO_LARGE', message);
}

/** Refuses what would overflow the stack, or would not survive being written as JSON. */
export function checkValue(value: unknown, depth = 1): HermesError | undefined {
	if (typeof value === 'number' && !Number.isFinite(value))
		return invalidData(`The action holds the number ${value}.`);
	if (typeof value === 'string' && !value.isWellFormed())
		return invalidData('The action holds half of a Unicode character.');
	if (typeof value !== 'object' || value === null) return undefined;
	// An n8n expression can put a date object into an action.
	if ('toJSON' in value && typeof value.toJSON === 'function') return undefined;
	if (depth > MAX_DEPTH) return tooDeep();
	for (const [key, child] of Object.entries(value)) {
		const fault = checkValue(key) ?? checkValue(child, depth + 1);
		if (fault) return fault;
	}
	return undefined;
}

/** No ordinary field has a longer path. */
const USUAL_PATH = 256;
const MOST_IN_LONG_PATHS = 4 * MAX_BYTES;

function excessOfPaths(value: unknown, pathLength: number): number {
	let excess = Math.max(0, pathLength - USUAL_PATH);
	if (typeof value === 'object' && value !== null)
		for (const [name, child] of Object.entries(value))
			excess += excessOfPaths(child, pathLength + name.length + 1);
	return excess;
}

/** Schemas, rules and pages name each field by its path, which repeats every name above it. */
export function checkPaths(value: unknown): HermesError | undefined {
	if (excessOfPaths(value, 0) <= MOST_IN_LONG_PATHS) return undefined;
	return new HermesError('INPUT_TOO_LARGE', 'The input has too many fields below very long names.');
}
