import { textsIn } from '../../../core/addresses';
import { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import { matchesPattern } from '../../../core/patterns';
import type { Answer, Subject } from '../../../core/rules/condition';
import type { Expression } from './condition';
import type { PlainForm } from './plainForm';

/** An action as rules and limits see it. */
export type Proposal = {
	/** For rows. */
	subject: Subject;
	/** For CEL. `data` is the plain form, and is left out if there is none. */
	variables: {
		route: string;
		requester: string;
		environment: string;
		context: JsonObject;
		facts: JsonObject;
		now: Date;
		recipients?: string[];
		data?: JsonObject;
	};
	written: JsonObject;
	/** An error if the service cannot tell what it would send. No condition on `data` holds then. */
	form: PlainForm | HermesError;
};

/** A condition on several lists of addresses is tried on this many combinations at most. */
const MOST_COMBINATIONS = 10_000;

function combinations<Value>(choices: Value[][]): Value[][] {
	return choices.reduce<Value[][]>(
		(heads, values) => heads.flatMap((head) => values.map((value) => [...head, value])),
		[[]],
	);
}

/** One answer for each shape of the fields in which the condition can be worked out. */
function answersOn(
	when: Expression,
	{ variables }: Proposal,
	form: PlainForm,
	isStrict: boolean,
): boolean[] {
	const evaluate = form.hasAddresses ? when.evaluateOnAddresses : when.evaluate;
	const fields = Object.entries(form.shapes ?? {}).filter(([name]) => when.words.has(name));
	return combinations(fields.map(([, shapes]) => shapes)).flatMap((shape) => {
		if (shape.reduce((count, values) => count * values.length, 1) > MOST_COMBINATIONS) return [];
		const answers = combinations(shape).map((values) => {
			const shaped = Object.fromEntries(fields.map(([name], index) => [name, values[index]]));
			return evaluate({ ...variables, data: { ...form.data, ...shaped } });
		});
		// One address is enough to hold an action back, and every one must pass to let it through.
		if (answers.includes(isStrict)) return [isStrict];
		return answers.every((answer) => answer === !isStrict) ? [!isStrict] : [];
	});
}

/** A rule that names `"delete"` still catches data written so, although its plain form says `"DELETE"`. */
function catchesSpelling(
	when: Expression,
	{ variables }: Proposal,
	form: PlainForm,
	spelling: JsonObject,
	isStrict: boolean,
): boolean {
	if (spelling === form.data || when.evaluate({ ...variables, data: spelling }) !== isStrict)
		return false;
	const [spelt, plain] = [
		textsIn(spelling),
		textsIn([form.data, Object.values(form.shapes ?? {})]),
	];
	return when.probes.some(
		({ asWritten, inPlainForm }) =>
			spelt.some(asWritten) && !plain.some(form.hasAddresses ? inPlainForm : asWritten),
	);
}

const NO_ANSWER = { doubt: 'a field that it needs is missing or cannot be read' };

export function answerOf(when: Expression, proposal: Proposal, isStrict: boolean): Answer {
	const { form, written, variables } = proposal;
	if (
		form instanceof HermesError ||
		(form.data === written && !form.shapes && !form.hasAddresses)
	) {
		const answer = when.evaluate(variables);
		return typeof answer === 'boolean' ? answer : NO_ANSWER;
	}
	const answers = answersOn(when, proposal, form, isStrict);
	// A rule that asks for a type can be worked out on every shape, and means only one of them.
	const answer = (when.words.has('type') && answers.includes(true)) || answers[0];
	if (answer === undefined) return NO_ANSWER;
	if (answer === isStrict) return isStrict;
	const spellings = [written, ...(form.mayPassFor ? [{ ...form.data, ...form.mayPassFor }] : [])];
	return spellings.some((spelling) => catchesSpelling(when, proposal, form, spelling, isStrict))
		? isStrict
		: !isStrict;
}

export function covers(patterns: string[], route: string): boolean {
	return patterns.some((pattern) => matchesPattern(pattern, route));
}
