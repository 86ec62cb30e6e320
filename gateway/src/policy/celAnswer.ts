import { textsIn } from '../../../core/addresses';
import { HermesError } from '../../../core/error';
import type { PlainForm } from '../../../core/forms/plainForm';
import type { JsonObject } from '../../../core/json';
import type { Answer } from '../../../core/rules/condition';
import { answerOnAddresses, answerForAll } from './celAddresses';
import { NOBODY, withRecipients, type Expression } from './celExpression';
import type { Proposal } from './proposal';

/** A condition on several lists of addresses is tried on this many combinations at most. */
const MOST_COMBINATIONS = 10_000;

function combinations<Value>(choices: Value[][]): Value[][] {
	return choices.reduce<Value[][]>(
		(heads, values) => heads.flatMap((head) => values.map((value) => [...head, value])),
		[[]],
	);
}

/** One answer for each shape of the fields. */
function answersOn(
	when: Expression,
	{ variables }: Proposal,
	form: PlainForm,
	isStrict: boolean,
): Answer[] {
	const evaluate = form.hasAddresses ? when.evaluateOnAddresses : when.evaluate;
	const fields = Object.entries(form.shapes ?? {}).filter(([name]) => when.words.has(name));
	return combinations(fields.map(([, shapes]) => shapes)).map((shape) => {
		if (shape.reduce((count, values) => count * values.length, 1) > MOST_COMBINATIONS)
			return { doubt: `${fields[0][0]} has too many entries` };
		const answers = combinations(shape).map((values) => {
			const shaped = Object.fromEntries(fields.map(([name], index) => [name, values[index]]));
			return answerOnAddresses(
				when,
				evaluate,
				{ ...variables, data: { ...form.data, ...shaped } },
				isStrict,
			);
		});
		return answerForAll(answers, isStrict);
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

/** The recipients are found before the data is tried in other shapes. */
function addressed(proposal: Proposal, isStrict: boolean): Proposal {
	if (proposal.variables.recipients) return proposal;
	const variables = withRecipients(proposal.variables);
	if (!isStrict && variables.recipients?.length === 0) variables.recipients = NOBODY;
	return { ...proposal, variables };
}

export function answerOf(when: Expression, given: Proposal, isStrict: boolean): Answer {
	const proposal = when.usesRecipients ? addressed(given, isStrict) : given;
	const { form, written, variables } = proposal;
	if (form instanceof HermesError || (form.data === written && !form.shapes && !form.hasAddresses))
		return answerOnAddresses(when, when.evaluate, variables, isStrict);
	const answers = answersOn(when, proposal, form, isStrict);
	// A rule that asks for a type can be worked out on every shape, and means only one of them.
	const answer =
		(when.words.has('type') && answers.includes(true)) ||
		answers.find((one) => typeof one === 'boolean');
	if (answer === undefined) return answers[0];
	if (answer === isStrict) return isStrict;
	const spellings = [written, ...(form.mayPassFor ? [{ ...form.data, ...form.mayPassFor }] : [])];
	return spellings.some((spelling) => catchesSpelling(when, proposal, form, spelling, isStrict))
		? isStrict
		: !isStrict;
}
