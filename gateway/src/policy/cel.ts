import { Environment, type ASTNode } from '@marcbachmann/cel-js';

const cel = new Environment({ homogeneousAggregateLiterals: false });

function mismatch(): never {
	throw new Error('The two sides have different types.');
}

// To CEL, "40" is simply not 40, and ["a"] is not "a". That would let a spelling slip past a rule.
const SCALARS = ['string', 'bool', 'int', 'double'];
for (const [index, type] of [...SCALARS, 'list', 'map'].entries()) {
	for (const other of SCALARS.slice(0, type === 'double' ? 2 : index))
		cel.registerOperator(`${type} == ${other}`, mismatch);
}
/** CEL gives a whole number as a bigint. */
export const unboxed = (value: unknown): unknown =>
	typeof value === 'bigint' ? Number(value) : value;

/** Throws if no choice has the type of the value. */
export function isAmong(value: unknown, choices: unknown[]): boolean {
	const alike = choices.map(unboxed).filter((choice) => typeof choice === typeof unboxed(value));
	return alike.length > 0 || choices.length === 0 ? alike.includes(unboxed(value)) : mismatch();
}
for (const type of SCALARS)
	for (const other of SCALARS.filter((name) => name !== type))
		cel.registerOperator(`${type} in list<${other}>`, isAmong);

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

type Step = (...values: unknown[]) => unknown;

/**
 * Changes how one part of a checked expression is worked out. The library lets nobody replace its own
 * operators and functions, so this sets the node's `handle`, and the library's version is pinned.
 */
export function replaceStep(node: ASTNode, replace: (usual: Step) => Step): void {
	const own = node as unknown as { handle: Step; meta: { alternate?: { handle: Step } } };
	const step = own.meta.alternate ?? own;
	step.handle = replace(step.handle);
}

export const ruleLanguage = cel
	.clone()
	.registerVariable('data', 'map')
	.registerVariable('context', 'map')
	.registerVariable('facts', 'map')
	.registerVariable('now', 'google.protobuf.Timestamp')
	.registerVariable('recipients', 'list<string>')
	.registerVariable('route', 'string')
	.registerVariable('requester', 'string')
	.registerVariable('environment', 'string');

// These only let such expressions load. `readNumbers` works them out.
for (const signature of ['double % int', 'int % double', 'double % double'])
	ruleLanguage.registerOperator(`${signature}: double`, mismatch);
ruleLanguage.registerOperator('int == double', mismatch);
for (const sign of ['<', '<=', '>', '>='])
	for (const type of ['int', 'double'])
		ruleLanguage
			.registerOperator(`string ${sign} ${type}`, mismatch)
			.registerOperator(`${type} ${sign} string`, mismatch);

/** For `succeeds_when` and `fails_when`. */
export const answerLanguage = cel
	.clone()
	.registerVariable('status', 'int')
	.registerVariable('body', 'dyn');
