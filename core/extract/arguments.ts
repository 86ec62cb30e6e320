// Tool calls whose arguments are not one JSON object.
import { canonicalJson, type Json } from '../json';
import { findArgument, type Marker } from './markers';
import { JsonReader, type Fault } from './reader';

export type Read = { value: Json; end: number; fault?: Fault };
export type Arguments = Map<string, Json>;

const HOLDS_JSON = /\s*(?:\[\s*)?\{\s*["'}]/y;
const PYTHON_CALL = /\s*([\w.]+)\(/y;
const PYTHON_NAME = /\s*(\w+)\s*=/y;

export function faultAt(position: number, cause: string, isCutOff = false): Fault {
	return { code: 'INVALID_JSON', cause, position, isCutOff };
}

export const cutOff = (text: string): Fault => faultAt(text.length, 'it is cut off', true);

function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
	pattern.lastIndex = position;
	return pattern.exec(text);
}

function add(known: Arguments, name: string, value: Json, position: number): Fault | undefined {
	const isRival = known.has(name) && canonicalJson(known.get(name)) !== canonicalJson(value);
	known.set(name, value);
	if (!isRival) return undefined;
	const cause = `the argument "${name}" is repeated with a different value`;
	return { ...faultAt(position, cause), code: 'AMBIGUOUS_INPUT' };
}

export function callWith(known: Arguments): Json {
	return { name: '', arguments: Object.fromEntries(known) };
}

/** Adds the argument that `opening` starts, and gives where it ends. */
export function readTaggedArgument(
	text: string,
	opening: Marker,
	known: Arguments,
): number | Fault {
	const reader = new JsonReader(text, opening.end, true);
	// Read as JSON first, so that a closing tag inside one of its strings stays data.
	const json = matchAt(HOLDS_JSON, text, opening.end) ? reader.read() : undefined;
	if (reader.fault) return reader.fault;
	const closing = findArgument(text, reader.position);
	if (!closing) return cutOff(text);
	const rest = text.slice(reader.position, closing.start).trim();
	// Without its end it would swallow the next argument, which may be a flag.
	if (closing.opens || (json !== undefined && rest !== ''))
		return faultAt(reader.position, 'an argument does not end where it should');
	const [, name] = new RegExp(opening.format.opens, 'i').exec(opening.text) ?? [];
	const value = json ?? (/^(?:null|None)$/.test(rest) ? null : rest);
	return add(known, name.trim().replace(/^["']|["']$/g, ''), value, opening.start) ?? closing.end;
}

/** Reads `name(key=value)`, or a list of those, as Llama writes calls. Gives nothing for anything else. */
export function readPythonCalls(text: string, start: number): Read | undefined {
	const isList = text[start] === '[';
	const reader = new JsonReader(text, start + Number(isList), true);
	if (!matchAt(PYTHON_CALL, text, reader.position)) return undefined;
	const take = (pattern: RegExp): string | undefined => {
		const match = matchAt(pattern, text, reader.position);
		if (match) reader.position = pattern.lastIndex;
		return match?.at(-1);
	};
	const calls: Json[] = [];
	const broken = (fault = faultAt(reader.position, 'a call is incomplete')): Read => ({
		value: null,
		end: reader.position,
		fault,
	});
	while (take(PYTHON_CALL)) {
		const known: Arguments = new Map();
		for (let name = take(PYTHON_NAME); name; name = take(/\s*,/y) && take(PYTHON_NAME)) {
			const value = reader.read(2) ?? null;
			const fault = reader.fault ?? add(known, name, value, reader.position);
			if (fault) return broken(fault);
		}
		if (!take(/\s*\)/y)) return broken();
		if (!isList) return { value: callWith(known), end: reader.position };
		calls.push(callWith(known));
		take(/\s*,/y);
	}
	return take(/\s*\]/y) ? { value: calls, end: reader.position } : broken();
}
