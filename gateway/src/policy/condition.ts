import { Environment, type ASTNode } from '@marcbachmann/cel-js';
import type { JsonObject } from '../../../core/json';

export type Variables = { data: JsonObject; route: string; requester: string; environment: string };
/** Gives undefined where CEL cannot work it out, as for a missing field. */
export type Expression = (variables: Variables) => unknown;

class Choices {
	constructor(readonly values: unknown[]) {}
}

const cel = new Environment({ homogeneousAggregateLiterals: false })
	.registerVariable('data', 'map')
	.registerVariable('route', 'string')
	.registerVariable('requester', 'string')
	.registerVariable('environment', 'string')
	.registerType('Choices', Choices)
	.registerFunction('choices(list): Choices', (values: unknown[]) => new Choices(values));

function mismatch(): never {
	throw new Error('The two sides have different types.');
}

// To CEL, "40" is simply not 40, and ["a"] is not "a". That would let a spelling slip past a rule.
const SCALARS = ['string', 'bool', 'int', 'double'];
for (const [index, type] of [...SCALARS, 'list', 'map'].entries()) {
	for (const other of SCALARS.slice(0, type === 'double' ? 2 : index))
		cel.registerOperator(`${type} == ${other}`, mismatch);
}
const plain = (value: unknown): unknown => (typeof value === 'bigint' ? Number(value) : value);
for (const type of SCALARS) {
	cel.registerOperator(`${type} in Choices`, (value: unknown, { values }: Choices) => {
		const alike = values.map(plain).filter((choice) => typeof choice === typeof plain(value));
		return alike.length > 0 || values.length === 0 ? alike.includes(plain(value)) : mismatch();
	});
}

// JSON numbers are doubles, and people write `data.amount * 2`.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
	'+': (a, b) => a + b,
	'-': (a, b) => a - b,
	'*': (a, b) => a * b,
	'/': (a, b) => a / b,
};
for (const [sign, apply] of Object.entries(ARITHMETIC)) {
	for (const signature of [`double ${sign} int: double`, `int ${sign} double: double`]) {
		cel.registerOperator(signature, (a: number | bigint, b: number | bigint) =>
			apply(Number(a), Number(b)),
		);
	}
}

/** The written lists that stand to the right of an `in`. */
function listsOfChoices(part: unknown): ASTNode[] {
	if (Array.isArray(part)) return part.flatMap(listsOfChoices);
	if (typeof part !== 'object' || part === null || !('op' in part)) return [];
	const node = part as ASTNode;
	return node.op === 'in' && node.args[1].op === 'list'
		? [...listsOfChoices(node.args[0]), node.args[1]]
		: listsOfChoices(node.args);
}

/** Throws, with the reason, if the text is not CEL that can give one of the `types`. */
export function compileExpression(text: string, types: string[]): Expression {
	const { error, type } = cel.check(text);
	if (error) throw new Error(error.summary);
	if (![...types, 'dyn'].includes(String(type)))
		throw new Error(`it gives ${type}, not ${types[0]}`);
	const strict = listsOfChoices(cel.parse(text).ast).reduceRight(
		(source, { start, end }) =>
			`${source.slice(0, start)} choices(${source.slice(start, end)})${source.slice(end)}`,
		text,
	);
	const evaluate = cel.parse(strict);
	return (variables) => {
		try {
			return plain(evaluate(variables));
		} catch {
			return undefined;
		}
	};
}
