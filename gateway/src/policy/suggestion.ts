// The narrowest rule that fits what people have approved.
import { isObject, type Json } from '../../../core/json';
import { testOf, type Condition } from '../../../core/rules/condition';
import { recipientsOf, type Subject } from '../../../core/rules/subject';
import { foldText, numberIn } from '../../../core/rules/values';

/** With more values than this, a field has no usual ones. */
const MOST_CHOICES = 5;
const MOST_ROWS = 12;

const ID = /(?:^|[._])(?:id|number|no|ref|reference)$|[a-z]Id$/;
const MONEY = /amount|total|price|sum/i;
const CURRENCY = /currency|(?:^|[._])(?:ccy|unit)$/i;
/** Fields that say where money or data goes, or what is done. Any new value could be harmful. */
const STEERING =
	/iban|account|payee|destination|wallet|phone|url|host|command|sql|role|(?:^|[._])(?:to|api|method|path|query|type|action)(?:$|\.)/i;
/** Anyone can get an address there. */
const PUBLIC_MAIL =
	/^@(?:g(?:oogle)?mail|outlook|hotmail|live|msn|yahoo|ymail|icloud|me|aol|proton(?:mail)?|gmx|web|mail|yandex|qq|163)\./;

function valuesByField(value: Json | undefined, field: string, found: Map<string, Json[]>): void {
	if (Array.isArray(value)) for (const entry of value) valuesByField(entry, field, found);
	else if (isObject(value))
		for (const name in value) valuesByField(value[name], `${field}.${name}`, found);
	else if (value !== undefined && value !== null && value !== '' && !found.get(field)?.push(value))
		found.set(field, [value]);
}

function fieldsIn(subjects: Subject[]): Map<string, Json[]> {
	const found = new Map<string, Json[]>();
	for (const { data } of subjects) valuesByField(data, 'data', found);
	return found;
}

/** The different texts, the most common first. */
function byFrequency(values: Json[]): string[] {
	const counts = new Map<string, number>();
	for (const text of values.map((value) => foldText(String(value))))
		counts.set(text, (counts.get(text) ?? 0) + 1);
	return [...counts].sort((one, other) => other[1] - one[1]).map(([text]) => text);
}

/** The highest that is not far above the rest, so that one large approval does not set the bound. */
function usualHighest(numbers: number[]): number {
	const sorted = numbers.toSorted((one, other) => one - other);
	const [low, high] = [0.25, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]);
	return sorted.findLast((number) => number <= high + 1.5 * (high - low)) as number;
}

function oneOf(field: string, choices: string[]): Condition | undefined {
	if (choices.length > MOST_CHOICES) return undefined;
	if (choices.length === 1) return { field, operator: 'is', value: choices[0] };
	const isListable = choices.every((choice) => !/[,\r\n]/.test(choice));
	return isListable ? { field, operator: 'isOneOf', value: choices.join(', ') } : undefined;
}

function rowOnRecipients(reached: string[]): Condition | undefined {
	const [domain] = byFrequency(reached.map((entry) => /@[^@]+$/.exec(entry)?.[0] ?? ''));
	return domain && !PUBLIC_MAIL.test(domain)
		? { field: 'recipients', operator: 'endsWith', value: domain }
		: oneOf('recipients', byFrequency(reached));
}

export function fitting<Given extends Subject>(subjects: Given[], rows: Condition[]): Given[] {
	const test = testOf(rows);
	return subjects.filter((subject) => test(subject, false) === true);
}

/**
 * Rows that stay within the approved actions and fit none of the `doubted`, which were rejected or
 * edited. Gives nothing if no such rows can be told.
 */
export function rowsWithin(approved: Subject[], doubted: Subject[]): Condition[] | undefined {
	const reached = approved.flatMap((subject) => recipientsOf(subject) ?? []);
	const rows = reached.length > 0 ? [rowOnRecipients(reached)] : [];
	const numeric: Array<{ path: string; field: string }> = [];
	for (const [path, values] of fieldsIn(approved)) {
		const field = path.replace(
			/^data\.(?!(?:context|facts|data|recipients|requester|environment)\b)/,
			'',
		);
		const isAddresses =
			values.every((value) => String(value).includes('@')) && /(?:to|cc)$/.test(field);
		const isSteering = !isAddresses && STEERING.test(field);
		const isNumber = !ID.test(field) && values.some((value) => numberIn(value) !== undefined);
		const isSwitch = values.some((value) => typeof value === 'boolean');
		if (rows.length > MOST_ROWS) return undefined;
		if (!isSteering && !isNumber && !isSwitch && !CURRENCY.test(field)) continue;
		const isUnset = { field, operator: 'isEmpty' } as const;
		if (fitting(approved, [isUnset]).length > approved.length / 2) rows.push(isUnset);
		else if (isSteering) rows.push(oneOf(field, byFrequency(values)));
		else if (isNumber) numeric.push({ path, field });
		else rows.push(oneOf(field, byFrequency(values).slice(0, 1)));
	}
	if (!rows.every((row) => row !== undefined)) return undefined;
	// After the currency is fixed, since amounts in another say nothing about this one.
	numeric.sort((one, other) => +MONEY.test(other.field) - +MONEY.test(one.field));
	for (const [index, { path, field }] of numeric.slice(0, MOST_ROWS + 1).entries()) {
		const numbersIn = (subjects: Subject[]): number[] =>
			(fieldsIn(fitting(subjects, rows)).get(path) ?? []).flatMap((value) => numberIn(value) ?? []);
		const usual = numbersIn(approved);
		// The amount, or else the first number, is taken for the reason why people doubted.
		const firstDoubt =
			index === 0 ? Math.min(...numbersIn(doubted).filter((one) => one > 0)) : Infinity;
		const below = usual.filter((number) => number >= 0 && number < firstDoubt);
		if (below.length === 0) return undefined;
		const value = usualHighest(below);
		rows.push({ field, operator: value > 0 ? 'isAtMost' : 'is', value });
	}
	const isUsable = rows.length > 0 && rows.length <= MOST_ROWS;
	return isUsable && fitting(doubted, rows).length === 0 ? rows : undefined;
}
