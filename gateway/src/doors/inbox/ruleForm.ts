// Between the Rules page's form and a rule or limit as the config file would have it.
import { invalidData } from '../../../../core/error';
import { fieldsOf, textOf, type Json, type JsonObject } from '../../../../core/json';
import { parseList, splitList } from '../../../../core/patterns';
import {
	comparesSize,
	needsValue,
	OPERATORS,
	type Condition,
	type Operator,
} from '../../../../core/rules/condition';
import { foldText } from '../../../../core/rules/values';
import { meaningOf } from '../../policy/meaning';
import { ENTRY_SCHEMAS } from '../../policy/schema';
import type { ConsoleRule } from '../../records/consoleRules';
import { withoutMarkers } from '../words/visible';
import { asTyped, typedNumber, withDecimalPoint } from './typedNumber';

/** By the name of the input, which is also its key in a definition. */
export const LABELS: Record<string, string> = {
	name: 'Name',
	route: 'Route',
	when: 'CEL',
	effect: 'Then',
	approvers: 'Who may decide',
	quorum: 'Approvals needed',
	slack: 'Slack channels',
	remind_after: 'Remind after',
	after: 'Escalate after',
	to: 'Escalate to',
	per: 'In any period of',
	count: 'At most this many',
	of: 'Or a total of the field',
	max: 'Of at most',
	by: 'Kept for each value of',
	when_exceeded: 'Beyond that',
	same: 'The same if these fields match',
	within: 'Within',
	message: 'Message',
};

type Row = Record<'field' | 'operator' | 'value', string>;

const NAMES_FIELD = /^(?:context|facts|data)\.[^\s,@]+$/i;

/** As `lineIn`, but never cut short, since a shorter list would be another rule. */
export const typedIn = (form: JsonObject, name: string): string =>
	withoutMarkers(textOf(form[name]).trim()).toWellFormed();

export const kindIn = (form: JsonObject): ConsoleRule['kind'] =>
	form.kind === 'limit' || form.kind === 'repeat' ? form.kind : 'rule';

/** In the order of their numbers. */
export function rowsIn(form: JsonObject): Row[] {
	const numbers = Object.keys(form).flatMap(
		(name) => /^(?:field|value)(\d+)$/.exec(name)?.[1] ?? [],
	);
	return [...new Set(numbers)]
		.sort((one, other) => Number(one) - Number(other))
		.map((number) => ({
			field: typedIn(form, `field${number}`),
			operator: typedIn(form, `operator${number}`),
			value: typedIn(form, `value${number}`),
		}));
}

/** The field that a value names, if it names one. A phone may have given it a capital. */
export function fieldNamedBy(value: string): string | undefined {
	return NAMES_FIELD.test(value) ? value.replace(/^\w+/, (root) => root.toLowerCase()) : undefined;
}

function conditionOf({ field, value, ...row }: Row, number: number): Condition {
	const [operator, label] = [row.operator as Operator, `Value ${number}`];
	if (!field) throw invalidData(`Fill in Field ${number}, or remove that condition.`);
	if (!Object.hasOwn(OPERATORS, operator)) throw invalidData(`Choose Operator ${number}.`);
	// Its Value names the field for which it is known, if there is one.
	if (operator === 'isKnown') return { field, operator, per: value || undefined };
	if (!needsValue(operator)) {
		if (value)
			throw invalidData(
				`Leave ${label} empty, since “${OPERATORS[operator]}” compares with nothing.`,
			);
		return { field, operator };
	}
	if (!foldText(value))
		throw invalidData(`Fill in ${label}, or choose “is empty” as Operator ${number}.`);
	const value_of = fieldNamedBy(value);
	if (value_of) return { field, operator, value_of };
	if (comparesSize(operator)) return { field, operator, value: typedNumber(value, label) };
	// Quotes keep a text from being read as a field or a number, as with "data.csv".
	const quoted = /^["“„](.+)["”“]$/s.exec(value)?.[1];
	const isEquality = operator === 'is' || operator === 'isNot';
	return {
		field,
		operator,
		value: quoted ?? (isEquality ? withDecimalPoint(value, label) : value),
	};
}

function typedValue(value: Json | undefined): string {
	if (Array.isArray(value)) return value.join(', ');
	if (typeof value === 'number') return asTyped(value);
	const text = String(value ?? '');
	const isMisread = NAMES_FIELD.test(text) || /^["“„]|^[+-]?\d+(?:,\d+|\.\d{3})$/.test(text);
	return isMisread ? `"${text}"` : text;
}

/** A limit adds up, and is kept by, a CEL expression. */
function celOf(field: string): string {
	const isWhole = /^(?:data|context|facts)\.|^(?:requester|environment)$/.test(field);
	const [root, ...names] = (isWhole ? field : `data.${field}`).split('.');
	const steps = names.map((name) =>
		/^[a-z_]\w*$/i.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`,
	);
	return root + steps.join('');
}

function fieldIn(cel: string): string {
	const path = cel.replace(/\[("(?:[^"\\]|\\.)*")\]/g, (_, name: string) => `.${JSON.parse(name)}`);
	const short = path.replace(/^data\./, '');
	return celOf(short) === cel ? short : path;
}

function noticesIn(form: JsonObject): JsonObject {
	const [slack, after, to] = ['slack', 'after', 'to'].map((name) => typedIn(form, name));
	const notify = {
		...(slack && { slack: splitList(slack) }),
		...(form.email ? { email: true } : {}),
		...(form.telegram ? { telegram: true } : {}),
	};
	const hasChannel = Object.keys(notify).length > 0;
	if (hasChannel && form.nobody) throw invalidData('Untick “Tell nobody”, or name no channel.');
	if (!after !== !to)
		throw invalidData(`Fill in both “${LABELS.after}” and “${LABELS.to}”, or neither.`);
	return {
		notify: hasChannel || form.nobody ? notify : undefined,
		remind_after: typedIn(form, 'remind_after') || undefined,
		escalate: after ? { after, to: parseList(to) } : undefined,
	};
}

function ownPartIn(form: JsonObject): JsonObject {
	const typed = (name: string): string | undefined => typedIn(form, name) || undefined;
	const number = (name: string): number | undefined => {
		const value = typed(name) ? typedNumber(typedIn(form, name), `“${LABELS[name]}”`) : undefined;
		const least = name === 'quorum' ? 1 : 0;
		if (value === undefined || (value >= least && (name === 'max' || Number.isInteger(value))))
			return value;
		throw invalidData(
			`“${LABELS[name]}” must be ${name === 'max' ? 'a' : 'a whole'} number, ${least} or more.`,
		);
	};
	if (kindIn(form) === 'repeat') {
		const same = typed('same') && splitList(typedIn(form, 'same'));
		return { same, within: typed('within'), effect: typed('effect') };
	}
	if (kindIn(form) === 'rule') {
		const [effect, quorum] = [typed('effect'), number('quorum')];
		const approvers = typed('approvers') && parseList(typedIn(form, 'approvers'));
		if ((approvers || quorum) && (effect === 'allow' || effect === 'block'))
			throw invalidData(
				`Leave “${LABELS.approvers}” and “${LABELS.quorum}” empty, or choose “Ask a person”.`,
			);
		const notices = noticesIn(form);
		if (Object.values(notices).some(Boolean) && (effect === 'allow' || effect === 'block'))
			throw invalidData(
				'Leave everything under “Where its notice goes” empty, or choose “Ask a person”.',
			);
		return { effect, approvers, quorum, ...notices };
	}
	const [count, max, of, by] = [number('count'), number('max'), typed('of'), typed('by')];
	if ((max === undefined) !== !of)
		throw invalidData(`A total needs both “${LABELS.of}” and “${LABELS.max}”.`);
	if (count === undefined && !of) throw invalidData(`Fill in “${LABELS.count}”, or a total.`);
	return {
		per: typed('per'),
		count,
		sum: of && { of: celOf(of), max },
		by: by && celOf(by),
		when_exceeded: typed('when_exceeded'),
	};
}

/** Throws, in the form's own words, if it is no rule or limit. */
export function definitionIn(form: JsonObject): JsonObject {
	const route = parseList(typedIn(form, 'route'));
	if (route.length === 0 || !typedIn(form, 'name'))
		throw invalidData('Fill in “Name” and “Route”.');
	const conditions = rowsIn(form).flatMap((row, index) =>
		row.field || row.value ? conditionOf(row, index + 1) : [],
	);
	const definition = {
		name: typedIn(form, 'name'),
		route: route.length === 1 ? route[0] : route,
		...(conditions.length > 0 && { conditions }),
		...(typedIn(form, 'when') && { when: typedIn(form, 'when') }),
		message: typedIn(form, 'message') || undefined,
		...ownPartIn(form),
	};
	const [issue] = ENTRY_SCHEMAS[kindIn(form)].safeParse(definition).error?.issues ?? [];
	if (!issue) return definition;
	const label = issue.path.map((key) => LABELS[String(key)]).findLast(Boolean);
	const message =
		issue.code === 'too_big' && issue.origin === 'string'
			? `can have at most ${issue.maximum} characters`
			: issue.message;
	throw invalidData(label ? `“${label}” ${message}.` : `This cannot be saved: ${message}.`);
}

/** The form, filled in so that it gives the definition again. */
export function formOf({
	conditions = [],
	sum,
	by,
	notify,
	escalate,
	...rest
}: JsonObject): Record<string, string> {
	const { of, max } = fieldsOf(sum);
	const [{ slack, email, telegram }, { after, to }] = [fieldsOf(notify), fieldsOf(escalate)];
	const isSilent = notify && !email && !telegram && !typedValue(slack);
	const texts = Object.entries({
		...rest,
		slack,
		email: email || undefined,
		telegram: telegram || undefined,
		nobody: isSilent || undefined,
		after,
		to,
		max,
		of: of && fieldIn(textOf(of)),
		by: by && fieldIn(textOf(by)),
	})
		.filter(([, value]) => value !== undefined)
		.map(([name, value]) => [name, typeof value === 'string' ? value : typedValue(value)]);
	const rows = (conditions as Condition[]).flatMap(
		({ field, operator, value, value_of, per }, index) => [
			[`field${index + 1}`, field],
			[`operator${index + 1}`, operator],
			[`value${index + 1}`, value_of ?? per ?? typedValue(value)],
		],
	);
	return Object.fromEntries([...texts, ...rows]);
}

/** An uploaded entry can say more than the form can, such as a total of `data.price * data.count`. */
export function fitsForm(kind: ConsoleRule['kind'], definition: JsonObject): boolean {
	// A browser drops the line breaks from an input.
	const inputs = Object.entries(formOf(definition)).map(([name, text]) => [
		name,
		text.replaceAll('\n', ''),
	]);
	try {
		const again = definitionIn({ ...Object.fromEntries(inputs), kind });
		return meaningOf(kind, again) === meaningOf(kind, definition);
	} catch {
		return false;
	}
}
