import { HermesError, messageOf } from '../error';
import type { Json } from '../json';
import { checkLength } from '../limits';

/** Parses one whole JSON text. `what` names it in a refusal. */
export function parseJson(text: string, what: string): Json | HermesError {
	try {
		return checkLength(text) ?? (JSON.parse(text) as Json);
	} catch (error) {
		return new HermesError('INVALID_JSON', `${what} is not valid JSON: ${messageOf(error)}`);
	}
}
