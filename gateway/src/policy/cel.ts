import { Environment } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';

class Choices {
	constructor(readonly values: unknown[]) {}
}

const cel = new Environment({ homogeneousAggregateLiterals: false })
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
export const unboxed = (value: unknown): unknown =>
	typeof value === 'bigint' ? Number(value) : value;
for (const type of SCALARS) {
	cel.registerOperator(`${type} in Choices`, (value: unknown, { values }: Choices) => {
		const alike = values.map(unboxed).filter((choice) => typeof choice === typeof unboxed(value));
		return alike.length > 0 || values.length === 0 ? alike.includes(unboxed(value)) : mismatch();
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

/** Only the config's own patterns are kept, so what agents write cannot make this grow. */
const patterns = new Map<string, RE2JS>();

/** Throws if RE2 cannot take the pattern. */
export function keepPattern(pattern: string): (text: string) => boolean {
	const compiled = RE2JS.compile(pattern);
	patterns.set(pattern, compiled);
	return (text) => compiled.matcher(text).find();
}

// The library's own `matches` is JavaScript's, which reads other patterns and can take for ever.
cel.registerFunction('string.matchesRe2(string): bool', (text: string, pattern: string) =>
	(patterns.get(pattern) ?? RE2JS.compile(pattern)).matcher(text).find(),
);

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

/** For `succeeds_when` and `fails_when`. */
export const answerLanguage = cel
	.clone()
	.registerVariable('status', 'int')
	.registerVariable('body', 'dyn');
