import { tidyDraft, tighten } from '../envelope';
import { HermesError } from '../error';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from '../json';
import { checkLength, MAX_ACTIONS, MAX_DEPTH, tooDeep } from '../limits';
import { resultIn } from '../result';
import {
	agree,
	hasDrafts,
	isEmptyHanded,
	isFaulty,
	noActionFound,
	tightenAll,
	type Found,
	type Reading,
} from './found';
import { refusalAt } from './parse';
import { JsonReader } from './reader';
import {
	answersInBlocks,
	argumentsOf,
	asOneAnswer,
	isAside,
	isCutOff,
	isModelReply,
} from './replies';
import { MENTIONS_ACTION, scanText } from './scan';

const WRAPPERS = ['output', 'action', 'command', 'hermes_action', 'action_input', 'data'];
// Ordinary items have these too, so prose under them counts as an agent's only in a model's reply.
const REPLY_KEYS = [
	'text',
	'content',
	'parts',
	'response',
	'actions',
	'tool_calls',
	'function_call',
];
const COMMON_KEYS = [...REPLY_KEYS, 'message', 'body'];
const ALTERNATIVES = ['choices', 'candidates'];
const PLAIN: Found = { drafts: [] };

function hasRoute(draft: JsonObject | HermesError): boolean {
	return isObject(draft) && 'target_service' in draft && 'operation' in draft;
}

function keysOfActions(args: Json): string[] {
	const entries = isObject(args) ? Object.entries(args) : [];
	const isAction = (value: Json | undefined): boolean => isObject(value) && hasRoute(value);
	return entries.filter(([, value]) => [value].flat().some(isAction)).map(([key]) => key);
}

/** Between some models' markers stand only the arguments. */
function asCall(value: Json): Json {
	const isBare = keysOfActions(value).length > 0 && argumentsOf(value as JsonObject) === undefined;
	return isBare ? { name: '', arguments: value } : value;
}

function fromText(text: string, depth: number): Reading {
	const tooLong = checkLength(text);
	if (tooLong) return tooLong;
	const decoded = /^\s*"/.test(text) ? new JsonReader(text, 0, true).readWhole() : undefined;
	if (decoded !== undefined) return read(decoded, depth);
	const scan = scanText(text);
	if ('cause' in scan) return refusalAt(text, 'The JSON', scan);
	const calls = scan.values.filter(({ isToolCall }) => isToolCall);
	const others = scan.values.filter(({ isToolCall }) => !isToolCall);
	const answers = [
		...others.map(({ value }) => value),
		...asOneAnswer(calls.map(({ value }) => asCall(value))),
	];
	const reading = agree(
		answers.map((answer) => read(answer, depth)),
		(index) => `position ${(others[index] ?? calls[0]).position}`,
	);
	if (hasDrafts(reading) || isFaulty(reading)) return reading;
	if (scan.brokenAside) return refusalAt(text, 'The JSON', scan.brokenAside);
	return scan.hasProse || answers.length === 0 ? noActionFound('the text holds none') : reading;
}

function fromList(list: Json[], depth: number, key: string): Reading {
	if (list.length === 0) return noActionFound('the list is empty');
	const answers = ALTERNATIVES.includes(key) ? list.filter(isObject) : answersInBlocks(list, key);
	const place = (index: number): string => `part ${index + 1} of the reply`;
	if (answers)
		return agree(
			answers.map((answer) => read(answer, depth)),
			place,
		);
	const readings: Reading[] = [];
	let count = 0;
	for (const entry of list) {
		const reading = read(entry, depth);
		if (isFaulty(reading)) return reading;
		readings.push(reading);
		count += hasDrafts(reading) ? reading.drafts.length : 0;
		if (count > 0 && Math.max(count, list.length) > MAX_ACTIONS) {
			return new HermesError('INPUT_TOO_LARGE', `A list may hold at most ${MAX_ACTIONS} actions.`);
		}
	}
	if (count === 0) return readings.find(isEmptyHanded) ?? PLAIN;
	const drafts = readings.flatMap((reading, index) =>
		hasDrafts(reading) ? reading.drafts : noActionFound(`entry ${index + 1} of the list is none`),
	);
	return {
		drafts,
		isList: true,
		isIncidental: readings.some((reading) => (reading as Found).isIncidental),
	};
}

function fromCommonKey(object: JsonObject, key: string, depth: number): Reading {
	const value = object[key];
	const isOnlyKey = REPLY_KEYS.includes(key) && Object.keys(object).length === 1;
	if (isOnlyKey || isModelReply(object) || isModelReply(value)) return read(value, depth, key);
	if (typeof value === 'string' && !MENTIONS_ACTION.test(value)) return PLAIN;
	const reading = read(value, depth, key);
	if (isEmptyHanded(reading)) return PLAIN;
	if (reading instanceof HermesError) return reading;
	return hasDrafts(reading)
		? { ...reading, isIncidental: reading.isIncidental || typeof value === 'string' }
		: PLAIN;
}

/** The object has a label or half a route, which may be an action's or just an item's own field. */
function fromPartial(object: JsonObject, own: JsonObject, depth: number): Reading {
	const keys = WRAPPERS.filter((key) => key !== 'data' && (key !== 'action' || !('action' in own)));
	const inner = agree(
		keys.map((key) => read(object[key], depth, key)),
		(index) => keys[index],
	);
	if (hasDrafts(inner)) return tightenAll(inner, own);
	if (isFaulty(inner) || (object.output && inner instanceof HermesError)) return inner;
	// In ReAct, `action` names a tool or the final answer, and is no action's label.
	if ('action_input' in object && !own.operation) return noActionFound('action_input holds none');
	const payload = read(object.data, depth);
	if (!hasDrafts(payload) || !payload.drafts.some(hasRoute)) return { drafts: [own] };
	const message =
		'The input is an incomplete action whose data is another action. Give one of them.';
	return new HermesError('AMBIGUOUS_INPUT', message);
}

/** A tool may take the action as its arguments, or as one argument of any name. */
function fromArguments(given: Json, around: JsonObject, depth: number): Reading {
	const direct = read(given, depth);
	if (hasDrafts(direct)) return tightenAll(direct, around);
	if (isFaulty(direct)) return direct;
	const named = fieldsOf(given);
	const keys = keysOfActions(named);
	const inner = agree(
		keys.map((key) => read(named[key], depth)),
		(index) => keys[index],
	);
	if (hasDrafts(inner)) return tightenAll(tightenAll(inner, tidyDraft(named)), around);
	return isFaulty(inner) ? inner : noActionFound("the tool call's arguments are none");
}

/** If the item is a Hermes result, on either output, gives the action that it proposes. */
function readResult(item: JsonObject): Reading | undefined {
	const result = resultIn(item);
	if (!result) return undefined;
	const proposed = fieldsOf(result.result).proposed_action;
	if (!isObject(proposed)) return noActionFound('the item is a Hermes result that proposes none');
	const proposal = tidyDraft(proposed);
	const { approval_status, approval_id } = tidyDraft(item);
	// On the error output n8n merges in the agent's own fields, so they may only tighten.
	const overlay = item === result ? tidyDraft({ approval_status, approval_id }) : {};
	const draft = tighten(tighten({ ...proposal, ...overlay }, proposal), { approval_status });
	return { drafts: [draft], isChained: true };
}

function fromObject(object: JsonObject, depth: number): Reading {
	const chained = readResult(object);
	if (chained) return depth > 1 && hasDrafts(chained) ? { drafts: chained.drafts } : chained;
	const own = tidyDraft(object);
	if (hasRoute(own)) return { drafts: [own] };
	if (isCutOff(object))
		return new HermesError('INVALID_JSON', 'The model says that its reply is cut off.');
	if (isAside(object)) return noActionFound('this part of the reply is not the answer');
	if (typeof own.action !== 'string' || /[{[]/.test(own.action)) delete own.action;
	if (own.action || own.target_service || textOf(own.operation))
		return fromPartial(object, own, depth);
	const toolArguments = argumentsOf(object);
	if (toolArguments !== undefined) return fromArguments(toolArguments, own, depth);
	if (object.approved === false || /^false$/i.test(textOf(object.approved)))
		return noActionFound('the item is a review that was declined');
	const keys = [...WRAPPERS, ...ALTERNATIVES, ...COMMON_KEYS].filter((key) => key in object);
	const readings = keys.map((key) =>
		COMMON_KEYS.includes(key) ? fromCommonKey(object, key, depth) : read(object[key], depth, key),
	);
	const inner = agree(readings, (index) => keys[index]);
	if (inner instanceof HermesError) return inner;
	if (inner.drafts.length > 0) return tightenAll(inner, own);
	if (isObject(own.data) && 'approved' in own.data) delete own.data;
	return { drafts: [], leftOver: tighten({ ...own, ...inner.leftOver }, own) };
}

function read(value: Json | undefined, depth: number, key = ''): Reading {
	if (depth > MAX_DEPTH) return tooDeep();
	if (value === null || value === '') {
		const isReply = ['output', 'text', 'content'].includes(key) || (key === '' && value === '');
		return isReply ? noActionFound('the reply is empty') : PLAIN;
	}
	if (typeof value === 'string') return fromText(value, depth + 1);
	if (Array.isArray(value)) return fromList(value, depth + 1, key);
	return isObject(value) ? fromObject(value, depth + 1) : PLAIN;
}

/** Finds the actions in an item, a reply or a text. Where there are two readings, it takes neither. */
export function extractActions(input: Json | undefined): Reading {
	return read(input, 0);
}
