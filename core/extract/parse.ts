import { HermesError } from '../error';
import type { Json } from '../json';
import { checkLength } from '../limits';
import { JsonReader, type Fault } from './reader';

/** `what` names the text in the message. */
export function refusalAt(
	text: string,
	what: string,
	{ code, cause, position }: Fault,
): HermesError {
	const lines = text.slice(0, position).split('\n');
	const [line, column] = [lines.length, lines[lines.length - 1].length + 1];
	const message = `${what} cannot be read at line ${line}, column ${column}: ${cause}.`;
	return new HermesError(code, message, { position, line, column, cause });
}

/** Parses one whole JSON text. Unlike JSON.parse, it rounds no integer and drops no repeated key. */
export function parseJson(text: string, what: string, isLenient = false): Json | HermesError {
	const tooLong = checkLength(text);
	if (tooLong) return tooLong;
	const reader = new JsonReader(text, text.startsWith('\ufeff') ? 1 : 0, isLenient);
	const value = reader.readWhole() ?? null;
	return reader.fault ? refusalAt(text, what, reader.fault) : value;
}
