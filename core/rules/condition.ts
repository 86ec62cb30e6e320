import { isObject, type Json } from '../json';
import { among, bySize, byText, type Comparison, type Flaw } from './compare';
import {
	isEmpty,
	knownName,
	readerOf,
	UNREADABLE,
	type Found,
	type KnownField,
	type Subject,
} from './subject';
import { numberIn } from './values';

/** Each with the words in which a rule reads back. */
export const OPERATORS = {
	is: 'is',
	isNot: 'is not',
	isMoreThan: 'is more than',
	isAtLeast: 'is at least',
	isLessThan: 'is less than',
	isAtMost: 'is at most',
	isOneOf: 'is one of',
	isNotOneOf: 'is not one of',
	contains: 'contains',
	doesNotContain: 'does not contain',
	startsWith: 'starts with',
	endsWith: 'ends with',
	doesNotEndWith: 'does not end with',
	isEmpty: 'is empty',
	isNotEmpty: 'is not empty',
	isKnown: 'is known',
};
export type Operator = keyof typeof OPERATORS;

const OPPOSITES: Partial<Record<Operator, Operator>> = {
	isNot: 'is',
	isNotOneOf: 'isOneOf',
	doesNotContain: 'contains',
	doesNotEndWith: 'endsWith',
	isNotEmpty: 'isEmpty',
};

/** Each gives nothing for a value that it cannot compare with. */
const COMPARISONS: Partial<Record<Operator, (wanted: Json) => Comparison | undefined>> = {
	is: (wanted) => among([wanted]),
	isOneOf: (wanted) =>
		among(
			Array.isArray(wanted) || isObject(wanted)
				? [wanted].flat()
				: String(wanted)
						.split(/[,\r\n]/)
						.filter((entry) => entry.trim()),
		),
	isMoreThan: bySize((size, bound) => size > bound),
	isAtLeast: bySize((size, bound) => size >= bound),
	isLessThan: bySize((size, bound) => size < bound),
	isAtMost: bySize((size, bound) => size <= bound),
	contains: byText((text, wanted) => text.includes(wanted)),
	startsWith: byText((text, wanted) => text.startsWith(wanted)),
	endsWith: byText((text, wanted) => text.endsWith(wanted)),
};

/** One row of a rule. `value_of` names another field to compare with, in place of `value`. */
export type Condition = KnownField & { operator: Operator; value?: Json; value_of?: string };

/** In place of an answer, a doubt says why there is none, as in "amount is missing". */
export type Answer = boolean | { doubt: string };

/** `isStrict` is for what holds an action back: one entry of a list is then enough, where Allow needs all. */
export type Test<Given = Subject> = (subject: Given, isStrict: boolean) => Answer;

export const comparesSize = (operator: Operator): boolean => /^is(?:More|Less|At)/.test(operator);
export const needsValue = (operator: Operator): boolean => !/(?:Empty|Known)$/.test(operator);

function comparisonWith(operator: Operator, wanted: Found): Comparison | undefined {
	const isUnclear = [wanted].flat().some((one) => one === UNREADABLE || one === undefined);
	if (isUnclear || isEmpty(wanted)) return undefined;
	return COMPARISONS[OPPOSITES[operator] ?? operator]?.(wanted as Json);
}

/** Why the row cannot be used, if it cannot. */
export function faultIn({ field, operator, value, value_of, per }: Condition): string | undefined {
	if (!field) return 'a condition has no Field';
	if (!Object.hasOwn(OPERATORS, operator))
		return `the condition on ${field} has an unknown Operator`;
	if (operator === 'isKnown' ? (value ?? value_of) !== undefined : per)
		return `the condition on ${field} can have per with isKnown, or a value with another operator`;
	if (!needsValue(operator) || value_of || comparisonWith(operator, value)) return undefined;
	if (isEmpty(value)) return `the condition on ${field} has nothing to compare with`;
	return comparesSize(operator)
		? `the condition on ${field} needs a plain number, such as 1000 or 49.5`
		: `the condition on ${field} needs one text or number`;
}

/** With `needsAll` every entry of a list must fit, and otherwise one. A flaw counts only if nothing else settles it. */
function fits(found: Found, compare: Comparison | undefined, needsAll: boolean): boolean | Flaw {
	if (Array.isArray(found) && found.length > 0) {
		const answers = found.map((entry) => fits(entry, compare, needsAll));
		if (answers.includes(!needsAll)) return !needsAll;
		return answers.find((answer) => typeof answer === 'string') ?? needsAll;
	}
	if (found === UNREADABLE) return 'cannot be read';
	if (!compare) return isEmpty(found);
	if (typeof found !== 'object' && found !== undefined) return compare(found, needsAll);
	return isEmpty(found) ? 'is missing' : 'cannot be read';
}

/** Whoever writes "at most 50" does not mean -500. */
function aboveZero(compare: Comparison): Comparison {
	if (compare(Number.MIN_VALUE, true) !== true) return compare;
	return (value, needsAll) =>
		(numberIn(value) ?? 0) < 0 ? 'is negative' : compare(value, needsAll);
}

/** `hasFloor`: the rule has a lower bound for the field too, and so says itself whether it may be negative. */
function comparerOf(
	{ operator, value, value_of }: Condition,
	hasFloor: boolean,
): (subject: Subject) => Comparison | undefined {
	const isCeiling = !hasFloor && (operator === 'isAtMost' || operator === 'isLessThan');
	const comparing = (wanted: Found): Comparison | undefined => {
		const compare = comparisonWith(operator, wanted);
		return compare && isCeiling ? aboveZero(compare) : compare;
	};
	const [readWanted, fixed] = [value_of && readerOf(value_of), comparing(value)];
	return (subject) => (readWanted ? comparing(readWanted(subject)) : fixed);
}

function knownFieldOf({ field, per }: KnownField): KnownField {
	return { field: field.replace(/^data\./, ''), per: per?.replace(/^data\./, '') };
}

function knownTest(row: KnownField): Test {
	const name = knownName(knownFieldOf(row));
	const readers = [row.field, row.per ?? []]
		.flat()
		.map((field) => [field, readerOf(field)] as const);
	return (subject, isStrict) => {
		for (const [field, read] of readers) {
			const found = read(subject);
			if (isEmpty(found)) return field !== 'recipients' && { doubt: `${field} is missing` };
			if (found === UNREADABLE) return { doubt: `${field} cannot be read` };
		}
		const answers = subject.known?.[name];
		if (!answers?.length) return { doubt: `no gateway has said whether ${row.field} is known` };
		return isStrict ? answers.includes(true) : answers.every((answer) => answer === true);
	};
}

/** With `exceptions`, further rows that say what the field is not, it is one entry that must be none of them. */
function rowTest(row: Condition, hasFloor = false, exceptions: Condition[] = []): Test {
	const { field, operator, value_of } = row;
	if (operator === 'isKnown') return knownTest(row);
	const [isOpposite, hasValue] = [operator in OPPOSITES, needsValue(operator)];
	const [read, comparer] = [readerOf(field), comparerOf(row, hasFloor)];
	const others = exceptions.map((other) => comparerOf(other, false));
	return (subject, isStrict) => {
		const found = read(subject);
		const own = comparer(subject);
		// An action that reaches nobody reaches no outsider, and is no mail to a colleague either.
		if (hasValue && field === 'recipients' && isEmpty(found)) return false;
		if (hasValue && !own) return { doubt: `${value_of} is missing or cannot be read` };
		const compare: Comparison | undefined =
			own && others.length > 0
				? (value, needsAll) =>
						others.some((other) => other(subject)?.(value, needsAll) === true) ||
						own(value, needsAll)
				: own;
		const answer = fits(found, compare, isStrict === isOpposite);
		return typeof answer === 'string' ? { doubt: `${field} ${answer}` } : answer !== isOpposite;
	};
}

/** Holds if all of them do. One that does not hold settles it, even if another has no answer. */
export function allOf<Given>(tests: Array<Test<Given>>): Test<Given> {
	return (subject, isStrict) => {
		let answer: Answer = true;
		for (const test of tests) {
			const own = test(subject, isStrict);
			if (own === false) return false;
			if (answer === true) answer = own;
		}
		return answer;
	};
}

/** An Allow about `to` goes for the copies too, unless the rule has a row of its own for them. */
function rowsForCopies(row: Condition, conditions: Condition[]): Condition[] {
	if (!/(?:^|\.)to$/i.test(row.field) || row.operator.endsWith('Empty')) return [];
	return ['cc', 'bcc']
		.map((name) => ({ ...row, field: row.field.slice(0, -2) + name }))
		.filter((copy) =>
			conditions.every((other) => knownFieldOf(other).field !== knownFieldOf(copy).field),
		);
}

function copyTest(row: Condition): Test {
	const [isUnused, holds] = [rowTest({ field: row.field, operator: 'isEmpty' }), rowTest(row)];
	return (subject, isStrict) =>
		isStrict || isUnused(subject, false) === true || holds(subject, false);
}

/** What a gateway must be asked before these rows can be tested. */
export function knownFieldsIn(conditions: Condition[]): KnownField[] {
	return conditions
		.filter(({ operator }) => operator === 'isKnown')
		.flatMap((row) => [row, ...rowsForCopies(row, conditions)])
		.map(knownFieldOf);
}

/** The test of a rule's rows, all of which must hold. */
export function testOf(conditions: Condition[]): Test {
	const fields = conditions.map(({ field }) => field.replace(/^data\./, ''));
	const floors = fields.filter((_, index) =>
		['isAtLeast', 'isMoreThan'].includes(conditions[index].operator),
	);
	const isException = ({ operator }: Condition): boolean =>
		operator in OPPOSITES && needsValue(operator);
	const exceptionsBeside = (row: Condition, index: number): Condition[] =>
		conditions.filter(
			(other, at) =>
				at !== index && fields[at] === fields[index] && isException(row) && isException(other),
		);
	return allOf(
		conditions.flatMap((row, index) => [
			rowTest(row, floors.includes(fields[index]), exceptionsBeside(row, index)),
			...rowsForCopies(row, conditions).map(copyTest),
		]),
	);
}
