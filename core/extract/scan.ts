import { isObject, type Json } from '../json';
import {
	callWith,
	cutOff,
	faultAt,
	readPythonCalls,
	readTaggedArgument,
	type Arguments,
	type Read,
} from './arguments';
import { endOfReasoning, endOfUnopenedReasoning, findToken, type Marker } from './markers';
import { JsonReader, type Fault } from './reader';
import { argumentsOf } from './replies';

/** The JSON in a reply, outside its reasoning. */
type Scan = {
	values: Array<{ value: Json; position: number; isToolCall: boolean }>;
	/** Whether there is anything besides JSON, fences and tags. */
	hasProse: boolean;
	/** Broken JSON that cannot have been an action, such as a template in the prose. */
	brokenAside?: Fault;
};

export const MENTIONS_ACTION = /target_service|\b(?:action|operation)\\*["'”’]?\s*:/;

// Signs that a value ended early: at a quote that was not escaped, or at one bracket too many.
const LEFT_OVER = /\s*[}\]]|\s*,\s*["']?\w+["']\s*:|\s*,\s*\w+\s*:\s*["'{[\dtf]/y;
/** Signs, after a call, that another had begun: half a marker, half a header or a separator. */
const UNFINISHED =
	/[<[][^\s>\]]{0,60}$|^\s*;\s*$|<\|start\|>(?![^]*<\|message\|>)|^assistant(?!final)/;

/** Where the bracket at `start` closes, ignoring quotes, or -1. */
function endOfBrackets(text: string, start: number): number {
	for (let position = start, depth = 0; position < text.length; position++) {
		if ('{['.includes(text[position])) depth++;
		else if ('}]'.includes(text[position]) && --depth === 0) return position + 1;
	}
	return -1;
}

function readValue(text: string, start: number): Read {
	const reader = new JsonReader(text, start, true);
	const value = reader.read() ?? null;
	const end = (LEFT_OVER.lastIndex = reader.position);
	const isLeftOver = !reader.fault && LEFT_OVER.test(text);
	const cause = 'the JSON goes on after its end; a bracket or a quote is out of place';
	return { value, end, fault: isLeftOver ? faultAt(end, cause) : reader.fault };
}

const isCall = (value: Json | undefined): boolean =>
	isObject(value) && argumentsOf(value) !== undefined;

/** One pass. JSON is read where it starts, so fences and markers inside its strings stay data. */
class Scanner {
	private scan: Scan = { values: [], hasProse: false };
	private position = 0;
	private endOfLastValue = 0;
	/** `filled` once the open call has had its JSON. */
	private call: 'none' | 'opened' | 'filled' = 'none';
	private tagged: Arguments = new Map();
	private isListOpen = false;
	/** Some models write no opening marker, so text is reasoning if a closing one comes later. */
	private mayBeReasoning = true;

	constructor(private readonly text: string) {}

	run(): Scan | Fault {
		for (;;) {
			const token = findToken(this.text, this.position);
			const gap = this.text
				.slice(this.position, token?.start)
				.replace(/```\w*/g, '')
				.trim();
			this.scan.hasProse ||= gap !== '';
			if (!token) return this.isCutOff() ? cutOff(this.text) : this.scan;
			const next = 'format' in token ? this.pass(token) : this.read(token.start, gap);
			if (typeof next !== 'number') return next;
			this.position = next;
		}
	}

	private isCutOff(): boolean {
		if (this.call === 'opened' || this.isListOpen) return true;
		const last = this.scan.values.at(-1);
		const tail = this.text.slice(this.endOfLastValue).slice(-200);
		return !!last && (last.isToolCall || isCall(last.value)) && UNFINISHED.test(tail);
	}

	private keep(value: Json, position: number, end: number, isToolCall: boolean): number {
		this.scan.values.push({ value, position, isToolCall });
		return (this.endOfLastValue = end);
	}

	/** All that came before was reasoning. Where reasoning is a channel, a call is never part of it. */
	private forget(isChannel = false): void {
		const values = this.scan.values.filter(({ isToolCall }) => isChannel && isToolCall);
		this.scan = { values, hasProse: false };
		[this.call, this.tagged] = ['none', new Map()];
		[this.isListOpen, this.mayBeReasoning] = [false, false];
	}

	/** Gives where to go on after the marker and what it holds. */
	private pass(marker: Marker): number | Fault {
		const { format, opens, start, end } = marker;
		if (format.kind === 'reasoning' || format.kind === 'channel') {
			if (!opens && (format.kind === 'reasoning' || this.mayBeReasoning))
				this.forget(format.kind === 'channel');
			if (!opens) return end;
			this.mayBeReasoning = false;
			const over = endOfReasoning(this.text, marker);
			return over < 0
				? faultAt(this.text.length, 'it is cut off inside its reasoning', true)
				: over;
		}
		if (format.kind === 'argument') {
			if (!opens) return end;
			this.call = 'opened';
			const read = readTaggedArgument(this.text, marker, this.tagged);
			return typeof read === 'number' ? read : this.skipIfReasoning(start, read);
		}
		if (opens && this.tagged.size > 0)
			return this.skipIfReasoning(start, faultAt(start, 'a call starts before the last has ended'));
		// Also a call with nothing readable in it, which must not drop out of a list unseen.
		if (!opens && this.call === 'opened') this.keep(callWith(this.tagged), start, end, true);
		if (format.kind === 'calls') this.isListOpen = opens;
		[this.call, this.tagged] = [opens ? 'opened' : 'none', new Map()];
		return end;
	}

	private skipIfReasoning(start: number, fault: Fault): number | Fault {
		const mayBe = this.mayBeReasoning && this.scan.hasProse && !fault.isCutOff;
		const over = mayBe ? endOfUnopenedReasoning(this.text, start) : -1;
		if (over < 0) return fault;
		this.forget();
		return over;
	}

	private read(start: number, gap: string): number | Fault {
		const { text, scan } = this;
		const { value, end, fault } = readPythonCalls(text, start) ?? readValue(text, start);
		if (!fault) {
			if (this.tagged.size > 0) return faultAt(start, 'there is JSON between the arguments');
			const last = scan.values.at(-1);
			// Llama puts a semicolon between its calls, and a server may drop the marker before them.
			const isNextCall = gap === ';' && !!last && isCall(last.value) && isCall(value);
			if (isNextCall) last.isToolCall = true;
			const isInCall = this.call === 'opened' || (this.call === 'filled' && /^[;,]?$/.test(gap));
			this.call = isInCall ? 'filled' : 'none';
			return this.keep(value, start, end, isInCall || isNextCall);
		}
		if (fault.isCutOff || fault.code === 'INPUT_TOO_LARGE') return fault;
		const after = endOfBrackets(text, start);
		const fragment = text.slice(start, after);
		if (after < end || this.call !== 'none' || MENTIONS_ACTION.test(fragment))
			return this.skipIfReasoning(start, fault);
		scan.hasProse = true;
		if (/^[[{\s]*["']/.test(fragment)) scan.brokenAside ??= fault;
		return after;
	}
}

export function scanText(text: string): Scan | Fault {
	return new Scanner(text).run();
}
