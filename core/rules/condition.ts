import Ajv, { type ValidateFunction } from 'ajv';
import { foldName } from '../action';
import { textOf, type Json, type JsonObject } from '../json';
import { parseList } from '../patterns';
import { escapeRegExp } from '../text';

/** Undefined if it cannot be told, since a value is missing or of the wrong kind. */
export type Answer = boolean | undefined;

const limit = { $data: '1/limit' };
const choices = { $data: '1/choices' };
const pattern = { $data: '1/pattern' };

/** The schema that a field must pass. The value to compare it with lies beside it. */
const SCHEMAS = {
	is: { enum: choices },
	isOneOf: { enum: choices },
	isMoreThan: { exclusiveMinimum: limit },
	isAtLeast: { minimum: limit },
	isLessThan: { exclusiveMaximum: limit },
	isAtMost: { maximum: limit },
	contains: { pattern },
	startsWith: { pattern },
	endsWith: { pattern },
	isEmpty: { enum: [null, '', [], {}] },
};
const OPPOSITES = {
	isNot: 'is',
	isNotOneOf: 'isOneOf',
	doesNotContain: 'contains',
	doesNotEndWith: 'endsWith',
	isNotEmpty: 'isEmpty',
} as const;

type Test = keyof typeof SCHEMAS;
export type Operator = Test | keyof typeof OPPOSITES;

export type Condition = {
	/** In `data`, unless it starts with `context.`. */
	field: string;
	operator: Operator;
	value?: Json;
	/** The context value to compare with, in place of `value`. */
	contextName?: string;
};

export type Subject = { data: JsonObject; context?: JsonObject };

let ajv: Ajv | undefined;
const validators: Partial<Record<Test, ValidateFunction>> = {};

function passes(test: Test, field: Json, beside: JsonObject = {}): boolean {
	ajv ??= new Ajv({ $data: true, strict: false, validateSchema: false, unicodeRegExp: false });
	return (validators[test] ??= ajv.compile({ properties: { field: SCHEMAS[test] } }))({
		field,
		...beside,
	});
}

const testOf = (operator: Operator): Test =>
	OPPOSITES[operator as keyof typeof OPPOSITES] ?? operator;
const comparesSize = (test: Test): boolean => /^is(More|Less|At)/.test(test);
const isBlank = (value: Json | undefined): boolean =>
	value === undefined || value === null || String(value).trim() === '';

/** Capitals, outer spaces and characters that cannot be seen make no difference. */
function folded(value: Json | undefined): string {
	return foldName(
		String(value)
			.normalize('NFKC')
			.replace(/\p{Default_Ignorable_Code_Point}/gu, ''),
	);
}

function numberIn(value: Json | undefined): number | undefined {
	const number = typeof value === 'string' && value.trim() ? Number(value) : value;
	return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

/** A path through a list gives one value for each entry. */
function valuesAt(start: Json | undefined, path: string): Array<Json | undefined> {
	const below = (value: Json | undefined, key: string): Array<Json | undefined> => {
		if (Array.isArray(value) && !/^\d+$/.test(key))
			return value.flatMap((entry) => below(entry, key));
		const isThere = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
		return [isThere ? (value as JsonObject)[key] : undefined];
	};
	return path
		.split(/[.[\]]+/)
		.filter(Boolean)
		.reduce((values, key) => values.flatMap((value) => below(value, key)), [start]);
}

function isAmong(field: string | number | boolean, wanted: Json[]): Answer {
	const texts = wanted.map(folded);
	if (passes('is', folded(field), { choices: texts })) return true;
	const numbers = wanted.map(numberIn).filter((number) => number !== undefined);
	const isSameNumber = numbers.includes(numberIn(field) ?? NaN);
	if (typeof field === 'number') return numbers.length > 0 ? isSameNumber : undefined;
	const wantsSwitch = texts.some((text) => text === 'true' || text === 'false');
	// A service may well read "5e1" as 50, and "yes" as true.
	return isSameNumber || wantsSwitch !== (typeof field === 'boolean') ? undefined : false;
}

function compare(test: Test, field: Json | undefined, value: Json): Answer {
	if (field === undefined || typeof field === 'object') return undefined;
	if (comparesSize(test)) {
		const size = numberIn(value);
		return typeof field === 'number' && size !== undefined
			? passes(test, field, { limit: size })
			: undefined;
	}
	if (test === 'is') return typeof value === 'object' ? undefined : isAmong(field, [value]);
	if (test === 'isOneOf')
		return isAmong(field, Array.isArray(value) ? value : parseList(String(value)));
	if (typeof field !== 'string' || typeof value === 'object') return undefined;
	const text = escapeRegExp(folded(value));
	const around = `${test === 'startsWith' ? '^' : ''}${text}${test === 'endsWith' ? '$' : ''}`;
	return passes(test, folded(field), { pattern: around });
}

/** One text can name several recipients, and then ends as only the last of them does. */
function entriesOf(field: Json | undefined, test: Test, value: Json): Array<Json | undefined> {
	if (Array.isArray(field)) return field.flatMap((entry) => entriesOf(entry, test, value));
	const isAboutAddresses = test === 'endsWith' || String(value).includes('@');
	if (!isAboutAddresses || !textOf(field).includes('@')) return [field];
	return textOf(field)
		.split(/[\s,;<>"()]+/)
		.filter((part) => part.includes('@'));
}

/** Why the condition cannot be used, if it cannot. */
export function faultIn({ field, operator, value, contextName }: Condition): string | undefined {
	const test = testOf(operator);
	if (!field) return 'a condition has no Field';
	if (!Object.hasOwn(SCHEMAS, test)) return `the condition on ${field} has an unknown Operator`;
	if (test === 'isEmpty' || contextName) return undefined;
	if (isBlank(value)) return `the condition on ${field} has nothing to compare with`;
	if (comparesSize(test) && numberIn(value) === undefined)
		return `the condition on ${field} needs a plain number, such as 1000 or 49.5`;
	return undefined;
}

/** Where the entries of a list give different answers, there is none. */
export function answerTo(
	{ field, operator, value, contextName }: Condition,
	{ data, context }: Subject,
): Answer {
	const test = testOf(operator);
	const path = /^(data|context)\./.test(field) ? field : `data.${field}`;
	const found = valuesAt({ data, context }, path);
	const other = contextName ? valuesAt(context, contextName.replace(/^context\./, ''))[0] : value;
	if (test !== 'isEmpty' && isBlank(other)) return undefined;
	const answers = new Set(
		test === 'isEmpty'
			? found.map((one) => passes(test, typeof one === 'string' ? folded(one) : (one ?? null)))
			: found
					.flatMap((one) => entriesOf(one, test, other as Json))
					.map((one) => compare(test, one, other as Json)),
	);
	const [answer] = answers;
	if (answers.size !== 1 || answer === undefined) return undefined;
	return test === operator ? answer : !answer;
}
