import { recipientsIn } from '../addresses';
import { isObject, type Json, type JsonObject } from '../json';
import { among, bySize, byText, type Comparison, type Flaw } from './compare';
import { foldText, numberIn } from './values';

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
export type Condition = { field: string; operator: Operator; value?: Json; value_of?: string };

/** An action as rows see it. A field is in `data`, unless its name starts with another of these. */
export type Subject = {
	/** What will be sent. Left out if that cannot be told. */
	data?: JsonObject;
	/** Left out where no service says whom the action reaches. */
	recipients?: string[];
	context?: JsonObject;
	/** A fact is null if it could not be looked up. */
	facts?: JsonObject;
	/** The gateway's only: the name and the environment of the key. */
	requester?: string;
	environment?: string;
};

/** In place of an answer, a doubt says why there is none, as in "amount is missing". */
export type Answer = boolean | { doubt: string };

/** `isStrict` is for what holds an action back: one entry of a list is then enough, where Allow needs all. */
export type Test<Given = Subject> = (subject: Given, isStrict: boolean) => Answer;

export const comparesSize = (operator: Operator): boolean => /^is(?:More|Less|At)/.test(operator);
export const needsValue = (operator: Operator): boolean => !operator.endsWith('Empty');

const UNREADABLE = Symbol('unreadable');
type Found = Json | undefined | typeof UNREADABLE | Found[];

function isEmpty(value: Found): boolean {
	if (typeof value === 'string') return foldText(value) === '';
	return typeof value === 'object' ? Object.keys(value ?? {}).length === 0 : value === undefined;
}

/** A step through a list gives a list, with a value for each entry. */
function below(value: Found, key: string): Found {
	if (typeof value !== 'object' || value === null) return value === UNREADABLE ? value : undefined;
	if (Array.isArray(value) && !/^\d+$/.test(key)) return value.map((entry) => below(entry, key));
	if (Object.hasOwn(value, key)) return (value as JsonObject)[key];
	// Some services would take Amount for amount, and others would not.
	return Object.keys(value).some((name) => foldText(name) === foldText(key))
		? UNREADABLE
		: undefined;
}

const recipientsFound = new WeakMap<JsonObject, string[]>();

export function recipientsOf({ data, recipients }: Subject): string[] | undefined {
	if (recipients || !data) return recipients;
	if (!recipientsFound.has(data)) recipientsFound.set(data, recipientsIn(data));
	return recipientsFound.get(data);
}

function readerOf(field: string): (subject: Subject) => Found {
	const [first, ...rest] = field.split(/[.[\]]+/).filter(Boolean);
	const root = rest.length > 0 ? first : undefined;
	if (field === 'recipients') return (subject) => recipientsOf(subject) ?? UNREADABLE;
	if (root === 'context') return ({ context }) => rest.reduce<Found>(below, context);
	if (root === 'facts')
		return ({ facts }) =>
			!facts || facts[rest[0]] === null ? UNREADABLE : rest.reduce<Found>(below, facts);
	const path = root === 'data' ? rest : [first, ...rest];
	const inData = ({ data }: Subject): Found => path.reduce<Found>(below, data ?? UNREADABLE);
	const isOfKey = field === 'requester' || field === 'environment';
	return isOfKey ? (subject) => subject[field] ?? inData(subject) : inData;
}

function comparisonWith(operator: Operator, wanted: Found): Comparison | undefined {
	const isUnclear = [wanted].flat().some((one) => one === UNREADABLE || one === undefined);
	if (isUnclear || isEmpty(wanted)) return undefined;
	return COMPARISONS[OPPOSITES[operator] ?? operator]?.(wanted as Json);
}

/** Why the row cannot be used, if it cannot. */
export function faultIn({ field, operator, value, value_of }: Condition): string | undefined {
	if (!field) return 'a condition has no Field';
	if (!Object.hasOwn(OPERATORS, operator))
		return `the condition on ${field} has an unknown Operator`;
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

/** With `exceptions`, further rows that say what the field is not, it is one entry that must be none of them. */
function rowTest(row: Condition, hasFloor = false, exceptions: Condition[] = []): Test {
	const { field, operator, value_of } = row;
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
function copyTests(row: Condition, fields: string[]): Test[] {
	if (!/(?:^|\.)to$/i.test(row.field) || !needsValue(row.operator)) return [];
	return ['cc', 'bcc']
		.map((name) => row.field.slice(0, -2) + name)
		.filter((field) => !fields.includes(field.replace(/^data\./, '')))
		.map((field) => {
			const isUnused = rowTest({ field, operator: 'isEmpty' });
			const holds = rowTest({ ...row, field });
			return (subject, isStrict) =>
				isStrict || isUnused(subject, false) === true || holds(subject, false);
		});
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
			...copyTests(row, fields),
		]),
	);
}

/** The value of a field, as a row would read it. Nothing if it is missing or cannot be read. */
export function valueOf(field: string, subject: Subject): Json | undefined {
	const found = readerOf(field)(subject);
	return [found].flat().includes(UNREADABLE) ? undefined : (found as Json | undefined);
}
