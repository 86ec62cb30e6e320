import type { Json } from '../json';
import { JsonReader, type Fault } from './reader';

/** The JSON in a reply, outside its reasoning. */
export type Scan = {
	values: Array<{ value: Json; position: number; isToolCall: boolean }>;
	/** Whether there is anything besides JSON, fences and tags. */
	hasProse: boolean;
	/** Broken JSON that cannot have been an action, such as a template in the prose. */
	brokenAside?: Fault;
};

export const MENTIONS_ACTION = /target_service|\b(?:action|operation)\\*["'”’]?\s*:/;

const REASONING = 'think|thinking|thoughts?|reasoning|reflection|scratchpad|scratch_pad|analysis';
const REASONING_END = String.raw`</(?:${REASONING})>|\[/think\]|<\|end_of_thought\|>|<\|channel\|>final`;
const CLOSING_TAG = new RegExp(REASONING_END, 'gi');
// After broken JSON we cannot tell what is inside a string, but a tag that ends a line hardly is.
const CLOSING_LINE = new RegExp(String.raw`(?:${REASONING_END})\r?\n`, 'gi');
const TOKENS = new RegExp(
	[
		String.raw`(?<opens><(?:${REASONING})>|\[think\]|<\|begin_of_thought\|>|<\|channel\|>analysis)`,
		`(?<closes>${REASONING_END})`,
		'(?<tag></?(?:tool_call|function_call|tool_use)>)',
		// The starts of an object, a list, and either of them encoded as a string.
		String.raw`\{\s*(?:["'“‘\\}]|/[/*]?|\w+\s*(?::|$)|$)`,
		String.raw`\[\s*(?:[{[\]"'\\\d-]|/[/*]?|(?:null|none|true|false)\b|$)`,
		String.raw`"(?=[[{](?:\s|\\n|\{){0,40}\\)`,
	].join('|'),
	'gi',
);
// Signs that a value ended early: at a quote that was not escaped, or at one bracket too many.
const LEFT_OVER = /\s*[}\]]|\s*,\s*["']?\w+["']\s*:|\s*,\s*\w+\s*:\s*["'{[\dtf]/y;

function faultAt(position: number, cause: string, isCutOff = false): Fault {
	return { code: 'INVALID_JSON', cause, position, isCutOff };
}

/** Where the bracket at `start` closes, ignoring quotes, or -1. */
function endOfBrackets(text: string, start: number): number {
	for (let position = start, depth = 0; position < text.length; position++) {
		if ('{['.includes(text[position])) depth++;
		else if ('}]'.includes(text[position]) && --depth === 0) return position + 1;
	}
	return -1;
}

function readValue(text: string, start: number): { value: Json; end: number; fault?: Fault } {
	const reader = new JsonReader(text, start, true);
	const value = reader.read() ?? null;
	const end = (LEFT_OVER.lastIndex = reader.position);
	const isLeftOver = !reader.fault && LEFT_OVER.test(text);
	const cause = 'the JSON goes on after its end; a bracket or a quote is out of place';
	return { value, end, fault: isLeftOver ? faultAt(end, cause) : reader.fault };
}

function endOfMatch(text: string, from: number, pattern: RegExp): number {
	pattern.lastIndex = from;
	return pattern.test(text) ? pattern.lastIndex : -1;
}

/** One pass. JSON is read where it starts, so fences and tags inside its strings stay data. */
export function scanText(text: string): Scan | Fault {
	let scan: Scan = { values: [], hasProse: false };
	let position = 0;
	let call: 'none' | 'opened' | 'filled' = 'none';
	// Some models write no opening tag, so text is reasoning if a closing tag comes later.
	let mayBeReasoning = true;
	for (;;) {
		TOKENS.lastIndex = position;
		const token = TOKENS.exec(text);
		const gap = text.slice(position, token?.index);
		scan.hasProse ||= gap.replace(/```\w*/g, '').trim() !== '';
		if (!token) {
			const endsInTag = scan.values.at(-1)?.isToolCall && /<\w*$/.test(gap.slice(-20));
			return call === 'opened' || endsInTag ? faultAt(text.length, 'it is cut off', true) : scan;
		}
		const start = token.index;
		const { opens, closes, tag } = token.groups ?? {};
		position = TOKENS.lastIndex;
		if (opens) {
			mayBeReasoning = false;
			position = endOfMatch(text, position, CLOSING_TAG);
			if (position < 0) return faultAt(text.length, 'it is cut off inside its reasoning', true);
			continue;
		}
		if (tag) {
			call = tag[1] === '/' ? 'none' : 'opened';
			continue;
		}
		if (!closes) {
			const { value, end, fault } = readValue(text, start);
			if (!fault) {
				scan.values.push({ value, position: start, isToolCall: call !== 'none' });
				if (call === 'opened') call = 'filled';
				position = end;
				continue;
			}
			if (fault.isCutOff || fault.code === 'INPUT_TOO_LARGE') return fault;
			position = endOfBrackets(text, start);
			const fragment = text.slice(start, position);
			if (position >= end && call === 'none' && !MENTIONS_ACTION.test(fragment)) {
				scan.hasProse = true;
				if (/^[[{\s]*["']/.test(fragment)) scan.brokenAside ??= fault;
				continue;
			}
			position = mayBeReasoning && scan.hasProse ? endOfMatch(text, start, CLOSING_LINE) : -1;
			if (position < 0) return fault;
		}
		// All that came before was reasoning.
		[scan, call, mayBeReasoning] = [{ values: [], hasProse: false }, 'none', false];
	}
}
