import { addressesIn, entriesIn, plainRecipient } from '../../../core/addresses';
import { isObject, type Json } from '../../../core/json';
import type { Answer } from '../../../core/rules/condition';
import type { Evaluate, Expression } from './celExpression';
import { Doubt } from './celFields';
import type { Proposal } from './proposal';

const MOST_ADDRESSES = 1000;

/** One address is enough to hold an action back, and every one must pass to let it through. */
export function answerForAll(answers: Answer[], isStrict: boolean): Answer {
	if (answers.includes(isStrict)) return isStrict;
	return answers.find((answer) => typeof answer !== 'boolean') ?? !isStrict;
}

function valueAt(data: Json | undefined, path: string[]): Json | undefined {
	return path.reduce((value, key) => (isObject(value) ? value[key] : undefined), data);
}

function withValueAt(data: Json | undefined, [key, ...rest]: string[], value: Json): Json {
	if (key === undefined || !isObject(data)) return value;
	return { ...data, [key]: withValueAt(data[key], rest, value) };
}

/** Each recipient that a value lists. A lone address keeps its spelling. */
function entriesOf(value: Json | undefined): Json[] {
	if (Array.isArray(value)) return value.flatMap(entriesOf);
	if (typeof value !== 'string') return value === undefined || value === null ? [] : [value];
	const addresses = addressesIn(value);
	if (addresses.length === 0) return value.trim() ? [value] : [];
	const entries = [...new Set([...entriesIn(value), ...addresses])];
	return entries.length === 1 && entries[0] === plainRecipient(value) ? [value] : entries;
}

function asAnswer(result: unknown, { source }: Expression): Answer {
	if (typeof result === 'boolean') return result;
	if (result instanceof Doubt) return { doubt: result.message };
	const field = /^[\w.]+$/.test(source) ? source.replace(/^data\./, '') : 'its result';
	return { doubt: `${field} is neither true nor false` };
}

/**
 * Tries a condition on the data, and on each address that a field lists. An Allow about `to` goes for
 * the copies too, unless it speaks of them itself.
 */
export function answerOnAddresses(
	when: Expression,
	evaluate: Evaluate,
	variables: Proposal['variables'],
	isStrict: boolean,
): Answer {
	const whole = asAnswer(evaluate(variables), when);
	if (when.addressFields.length === 0 || whole === isStrict) return whole;
	const { data } = variables;
	const copies =
		isStrict || when.usesRecipients ? [] : ['cc', 'bcc'].filter((name) => !when.words.has(name));
	const answers = when.addressFields.flatMap((path): Answer[] => {
		const [parent, name] = [path.slice(0, -1), path[path.length - 1]];
		const own = valueAt(data, path);
		if (own === undefined) return [];
		const lists = [name, ...(name === 'to' ? copies : [])]
			.map((field) => entriesOf(valueAt(data, [...parent, field])))
			.filter((entries) => entries.length > 0);
		const values = Array.isArray(own) ? lists : lists.flat();
		if (values.length > MOST_ADDRESSES) return [{ doubt: `${name} has too many entries` }];
		return values.map((value) =>
			asAnswer(evaluate({ ...variables, data: withValueAt(data, path, value) }), when),
		);
	});
	return answerForAll([whole, ...answers], isStrict);
}
