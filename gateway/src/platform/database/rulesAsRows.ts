// Release 0.1.0 kept the rows of the Rules page as CEL, with any hand-written part last, in brackets.
import { faultIn, type Condition, type Operator } from '../../../../core/rules/condition';
import type { Transaction } from './database';

const OPERATORS: Record<string, Operator> = {
	'>': 'isMoreThan',
	'>=': 'isAtLeast',
	'<': 'isLessThan',
	'<=': 'isAtMost',
	'==': 'is',
	'!=': 'isNot',
	contains: 'contains',
	startsWith: 'startsWith',
	endsWith: 'endsWith',
};

const PATH = String.raw`(?:data|context|facts)(?:\.\w+)+`;
const FIELD = `(?<path>${PATH}|requester|environment)`;
const plain = (path: string): string => String.raw`string\(${path}\)\.trim\(\)\.lowerAscii\(\)`;
// The form wrote no capitals, and only the escapes of JSON.
const QUOTED = String.raw`"(?:[ !#-@[\]-\uffff]|\\["\\bfnrt]|\\u[\da-f]{4})*"`;
const TEXT = `(?:(?<text>${QUOTED})|${plain(`(?<other>${PATH})`)})`;
const ROWS = [
	String.raw`${FIELD} (?<sign>[<>]=?) (?:(?<number>-?\d+(?:\.\d+)?)|(?<other>${PATH}))`,
	`${plain(FIELD)} (?<sign>[=!]=) ${TEXT}`,
	String.raw`${plain(FIELD)}\.(?<sign>contains|startsWith|endsWith)\(${TEXT}\)`,
].map((row) => new RegExp(`^${row}(?: && |$)`));

/** Without its `data.`, each of these would name something else. */
const NEEDS_ROOT = /^data\.(?:data|context|facts|recipients|requester|environment)\b/;

function rowOf({ path, sign, number, text, other }: Record<string, string>): Condition {
	const field = NEEDS_ROOT.test(path) ? path : path.replace(/^data\./, '');
	const operator = OPERATORS[sign];
	if (other) return { field, operator, value_of: other };
	return { field, operator, value: text ? (JSON.parse(text) as string) : Number(number) };
}

/** True of `(a || b)`, and not of `(a) || (b)`. */
function isOneBracket(cel: string): boolean {
	const code = cel.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '');
	let depth = 0;
	const end = code
		.split('')
		.findIndex((sign) => (depth += Number(sign === '(') - Number(sign === ')')) === 0);
	return cel.startsWith('(') && end === code.length - 1;
}

function split(cel: string): { conditions: Condition[]; when?: string } {
	const conditions: Condition[] = [];
	let rest = cel;
	while (rest) {
		const match = ROWS.map((row) => row.exec(rest)).find(Boolean);
		const row = match?.groups && rowOf(match.groups);
		if (!row || faultIn(row)) break;
		conditions.push(row);
		rest = rest.slice(match[0].length);
	}
	if (!rest) return { conditions };
	// In `a > 1 && b || c`, what looks like a row is only a part of something hand-written.
	if (conditions.length === 0 || !isOneBracket(rest)) return { conditions: [], when: cel };
	// A suggestion put its own rows in the place for hand-written CEL.
	const inner = split(rest.slice(1, -1));
	return { ...inner, conditions: [...conditions, ...inner.conditions] };
}

export async function storeRulesAsRows(tx: Transaction): Promise<void> {
	const stored = await tx.all<{ id: string; definition: string }>(
		'SELECT id, definition FROM console_rules',
	);
	for (const { id, definition } of stored) {
		const { name, route, when = '', ...rest } = JSON.parse(definition) as Record<string, string>;
		const parts = split(when);
		if (parts.conditions.length === 0) continue;
		const rewritten = JSON.stringify({ name, route, ...parts, ...rest });
		await tx.run('UPDATE console_rules SET definition = ? WHERE id = ?', rewritten, id);
	}
}
