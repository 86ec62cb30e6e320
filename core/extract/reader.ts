import { canonicalJson, type Json, type JsonObject } from '../json';
import { MAX_DEPTH } from '../limits';
import { isOmission } from './omission';

export type Fault = { code: string; cause: string; position: number; isCutOff: boolean };

const SPACE = /[ \t\r\n]*/y;
const ANY_SPACE = /\s*/y;
const COMMENT = /\/\/.*|\/\*[^]*?(?:\*\/|$)/y;
/** Gemma's, inside which nothing is escaped. */
const TOKEN_QUOTE = '<|"|>';
const CLOSING: Record<string, string> = { '{': '}', '[': ']', '(': ')' };
const WORD = /[\w$+.-]+/y;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const PLAIN_TEXT = { '"': /[^"\\]*/y, "'": /[^'\\]*/y };
const JSON_ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
const LENIENT_ESCAPE = {
	'"': /\\(?:["'\\/bfnrt]|u[\da-fA-F]{4})/y,
	"'": /\\(?:["'\\/bfnrt]|u[\da-fA-F]{4}|x[\da-f]{2}|U00(?:0[\da-f]|10)[\da-f]{4})/y,
};
const ANY_ESCAPE = /\\(?:u.{4}|x..|U.{8}|.)/g;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const JSON_LITERALS = new Map<string, Json>(
	Object.entries({ true: true, false: false, null: null }),
);
const PYTHON_LITERALS = new Map<string, Json>(
	Object.entries({ True: true, False: false, None: null }),
);

function unescapeOne(escape: string): string {
	if (escape.length === 2) return CONTROLS[escape[1]] ?? escape[1];
	return String.fromCodePoint(parseInt(escape.slice(2), 16));
}

/**
 * Reads one JSON value in linear time, and repairs nothing. Lenient reading adds only spellings
 * that have one meaning. A read that fails gives undefined and sets `fault`.
 */
export class JsonReader {
	fault: Fault | undefined;
	/** Where a comment stands for something that was left out. */
	private omission: number | undefined;

	constructor(
		private readonly text: string,
		public position: number,
		private readonly isLenient: boolean,
	) {}

	readWhole(): Json | undefined {
		const value = this.read();
		if (value === undefined || this.peek() === '') return value;
		return this.fail('there is more text after the JSON');
	}

	read(depth = 1): Json | undefined {
		const next = this.peek();
		if (this.isQuote(next)) return this.readString(next);
		if (next === '<' && this.isLenient) return this.readTokenString();
		const close = next === '(' && !this.isLenient ? undefined : CLOSING[next];
		if (!close) return this.readWord();
		if (depth > MAX_DEPTH) {
			return this.fail(`it is nested deeper than ${MAX_DEPTH} levels`, 'INPUT_TOO_LARGE');
		}
		this.position++;
		const list: Json[] = [];
		const object: JsonObject = {};
		let hasComma = false;
		while (this.peek() !== close) {
			if (next === '{') this.readMember(object, depth + 1);
			else list.push(this.read(depth + 1) ?? null);
			if (this.fault) return undefined;
			hasComma ||= next === '(' && this.peek() === ',';
			if (!this.readSeparator(close)) return undefined;
		}
		if (this.omission !== undefined)
			return this.fail(
				'the model left something out, and wrote a comment in its place',
				undefined,
				this.omission,
			);
		this.position++;
		// To Python, brackets around one value with no comma are no tuple.
		if (next === '(' && list.length === 1 && !hasComma) return list[0];
		return next === '{' ? object : list;
	}

	private fail(cause: string, code = 'INVALID_JSON', position = this.position): undefined {
		const isCutOff = code === 'INVALID_JSON' && this.position >= this.text.length;
		this.fault = isCutOff
			? { code, cause: 'it is cut off', position: this.text.length, isCutOff }
			: { code, cause, position, isCutOff };
		return undefined;
	}

	/** Whether the pattern moved the position. */
	private skip(pattern: RegExp): boolean {
		const start = (pattern.lastIndex = this.position);
		if (pattern.test(this.text)) this.position = pattern.lastIndex;
		return this.position > start;
	}

	private take(pattern: RegExp): string {
		const start = this.position;
		this.skip(pattern);
		return this.text.slice(start, this.position);
	}

	private peek(): string {
		const start = this.position;
		this.skip(this.isLenient ? ANY_SPACE : SPACE);
		if (this.isLenient && this.text[this.position] === '/') this.skipComments(start);
		return this.text.charAt(this.position);
	}

	private skipComments(start: number): void {
		const comments = [];
		let space = this.text.slice(start, this.position);
		for (let text = this.take(COMMENT); text; text = this.take(COMMENT)) {
			comments.push({ text, at: this.position - text.length, startsLine: space.includes('\n') });
			space = this.take(ANY_SPACE);
		}
		const around = { before: this.text.charAt(start - 1), after: this.text.charAt(this.position) };
		this.omission ??= comments.find((comment) => isOmission({ ...comment, ...around }))?.at;
	}

	private isQuote(character: string): character is '"' | "'" {
		return character === '"' || (character === "'" && this.isLenient);
	}

	private readSeparator(close: string): true | undefined {
		const followsString = this.isQuote(this.text[this.position - 1]);
		const next = this.peek();
		if (next === close) return true;
		const hint = followsString ? '; a quote inside the string may not be escaped' : '';
		if (next !== ',') return this.fail(`a comma or ${close} is missing${hint}`);
		this.position++;
		return this.isLenient || this.peek() !== close || this.fail('a comma has nothing after it');
	}

	private readMember(object: JsonObject, depth: number): undefined {
		const quote = this.peek();
		const start = this.position;
		const isQuoted = this.isQuote(quote);
		const key = isQuoted ? this.readString(quote) : this.isLenient ? this.take(WORD) : '';
		if (key === undefined) return undefined;
		if (!isQuoted && !key) return this.fail('a key in straight double quotes is missing');
		if (this.peek() !== ':') return this.fail('a colon is missing, or a quote is not escaped');
		this.position++;
		const value = this.read(depth);
		if (value === undefined) return undefined;
		if (!(key in object)) object[key] = value;
		else if (!Object.hasOwn(object, key)) {
			// Assigning to an inherited name, such as __proto__, would not make a key.
			const attributes = { enumerable: true, writable: true, configurable: true };
			Object.defineProperty(object, key, { value, ...attributes });
		} else if (canonicalJson(object[key]) !== canonicalJson(value)) {
			const cause = `the key "${key.slice(0, 80)}" is repeated with a different value`;
			this.fail(cause, 'AMBIGUOUS_INPUT', start);
		}
		return undefined;
	}

	private readWord(): Json | undefined {
		const start = this.position;
		const word = this.take(WORD);
		if (JSON_LITERALS.has(word)) return JSON_LITERALS.get(word);
		if (this.isLenient && PYTHON_LITERALS.has(word)) return PYTHON_LITERALS.get(word);
		if (!NUMBER.test(word)) return this.fail('this is not a JSON value', undefined, start);
		const number = Number(word);
		// Rounding an id would address another record.
		const isExact =
			Math.abs(number) <= 2 ** 53 && (Number.isSafeInteger(number) || `${number}` === word);
		if (!isExact && /^-?\d+$/.test(word)) return word;
		return Number.isFinite(number)
			? number
			: this.fail('the number is too large', undefined, start);
	}

	private readTokenString(): string | undefined {
		if (!this.text.startsWith(TOKEN_QUOTE, this.position))
			return this.fail('this is not a JSON value');
		const start = this.position + TOKEN_QUOTE.length;
		const end = this.text.indexOf(TOKEN_QUOTE, start);
		this.position = end < 0 ? this.text.length : end + TOKEN_QUOTE.length;
		return end < 0 ? this.fail('it is cut off') : this.text.slice(start, end);
	}

	private readString(quote: '"' | "'"): string | undefined {
		const start = ++this.position;
		const escapes = !this.isLenient ? JSON_ESCAPE : LENIENT_ESCAPE[quote];
		do this.skip(PLAIN_TEXT[quote]);
		while (this.text[this.position] !== quote && this.skip(escapes));
		if (this.text[this.position] !== quote) {
			this.skip(/\\(?:[uxU][\da-fA-F]{0,7})?$/y);
			return this.fail('this backslash starts no known escape; write \\\\ for a backslash');
		}
		const written = this.text.slice(start, this.position);
		const control = this.isLenient ? -1 : written.search(/[^ -\uffff]/);
		if (control >= 0) {
			return this.fail(
				'a line break or tab in a string is not escaped',
				undefined,
				start + control,
			);
		}
		this.position++;
		return written.includes('\\') ? written.replace(ANY_ESCAPE, unescapeOne) : written;
	}
}
