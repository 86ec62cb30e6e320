import type { ASTNode } from '@marcbachmann/cel-js';
import { numberIn } from '../../../core/rules/values';
import { isAmong, replaceStep, unboxed } from './cel';
import { doubtOn, textIn, type Doubt, type Fields } from './celFields';

type Pair = ASTNode & { args: [ASTNode, ASTNode] };
type Sign = '+' | '-' | '*' | '/' | '%';

const numberOf = (value: unknown): number | undefined =>
	Number.isInteger(value) ? (value as number) : numberIn(unboxed(value));
const isNumeric = (value: unknown): boolean => typeof unboxed(value) === 'number';

/** A service may well read `1,200` or `5e1` as a number. */
function mayBeNumber(value: unknown): boolean {
	if (typeof value !== 'string') return isNumeric(value);
	return !Number.isNaN(Number(value.trim() || NaN)) || /^[\d.+-]+,[\d.,]+$/.test(value.trim());
}

function decimalsOf(value: number): number {
	const [digits, exponent] = value.toExponential().split('e');
	return Math.max(0, (digits.split('.')[1]?.length ?? 0) - Number(exponent));
}

/** On whole cents, or whatever the smallest unit is, since 1000.3 - 1000.1 is not 0.2 in binary. */
function inUnits(apply: (a: number, b: number) => number) {
	return (a: number, b: number): number => {
		const scale = 10 ** Math.max(decimalsOf(a), decimalsOf(b));
		return apply(Math.round(a * scale), Math.round(b * scale)) / scale;
	};
}

const ARITHMETIC: Record<Sign, (a: number, b: number) => number> = {
	'+': inUnits((a, b) => a + b),
	'-': inUnits((a, b) => a - b),
	'%': inUnits((a, b) => a % b),
	'*': (a, b) => a * b,
	'/': (a, b) => a / b,
};

function noNumber(fields: Fields, { args }: Pair, values: unknown[]): Doubt {
	const index = numberOf(values[0]) === undefined && args[0].op !== 'value' ? 0 : 1;
	const flaw = values[index] === null ? 'is missing' : 'is not a plain number';
	return doubtOn(fields, [args[index], args[1 - index]], flaw);
}

/** The smaller and the larger side of a comparison of sizes. */
function sidesOf(node: ASTNode): ASTNode[] {
	if (node.op === '<' || node.op === '<=') return node.args;
	return node.op === '>' || node.op === '>=' ? node.args.toReversed() : [];
}

/** The fields of `data` that an amount grows with. */
function amountsIn(node: ASTNode, fields: Fields): string[] {
	if (node.op === '+' || node.op === '*' || node.op === '/')
		return node.args.flatMap((part) => amountsIn(part, fields));
	if (node.op === 'call' && ['double', 'int', 'dyn'].includes(node.args[0]))
		return amountsIn(node.args[1][0], fields);
	const field = fields.get(node);
	return field?.startsWith('data.') ? [field] : [];
}

function compareSizes(node: Pair, fields: Fields, floors: string[]): void {
	const [smaller] = sidesOf(node);
	const [isTurned, mayEqual] = [node.op.startsWith('>'), node.op.endsWith('=')];
	const isCeiling = amountsIn(smaller, fields).some((field) => !floors.includes(field));
	// A bound that is written out is read once.
	const [fixedLow, fixedHigh] = sidesOf(node).map(({ op, args }) =>
		op === 'value' ? numberOf(args) : undefined,
	);
	replaceStep(node, (usual) => (left, right, ast, evaluator) => {
		const low = fixedLow ?? numberOf(isTurned ? right : left);
		const high = fixedHigh ?? numberOf(isTurned ? left : right);
		if (low !== undefined && high !== undefined) {
			// Whoever writes "at most 50" does not mean -500.
			if (isCeiling && low < 0 && high > 0) throw doubtOn(fields, [smaller], 'is negative');
			return mayEqual ? low <= high : low < high;
		}
		// Digits of one length, such as 0900 and 1700, have the same order as text.
		const isPadded = [left, right].every(
			(side) => typeof side === 'string' && /^\d+$/.test(side) && side.length === `${left}`.length,
		);
		if (!isPadded && (mayBeNumber(left) || mayBeNumber(right)))
			throw noNumber(fields, node, [left, right]);
		return usual(left, right, ast, evaluator);
	});
}

/** Gives nothing unless both are numbers, and `unclear` for 19,90 or 1.99e1 beside 19.9. */
function sameNumber(left: unknown, right: unknown): boolean | 'unclear' | undefined {
	const a = numberOf(left);
	const b = numberOf(right);
	if (a !== undefined && b !== undefined) return a === b;
	const [number, other] = a === undefined ? [b, left] : [a, right];
	if (number === undefined || !mayBeNumber(other)) return undefined;
	return Number.isNaN(Number(other)) || Number(other) === number ? 'unclear' : undefined;
}

function compareValues(node: Pair, fields: Fields): void {
	const wantsSame = node.op === '==';
	replaceStep(node, (usual) => (left, right, ast, evaluator) => {
		if (typeof left === 'string' && left === right) return wantsSame;
		const same = sameNumber(left, right);
		if (same === 'unclear') throw noNumber(fields, node, [left, right]);
		return same === undefined ? usual(left, right, ast, evaluator) : same === wantsSame;
	});
}

function findInList(node: ASTNode, fields: Fields): void {
	replaceStep(node, (usual) => (value, list, ast, evaluator) => {
		if (!Array.isArray(list) || typeof value === 'object')
			return usual(value, list, ast, evaluator);
		const answers = list.map((choice) => sameNumber(value, choice));
		if (answers.includes(true) || list.includes(value)) return true;
		if (answers.includes('unclear')) throw doubtOn(fields, [node], 'is not a plain number');
		return !answers.includes(false) && isAmong(value, list);
	});
}

/** As in `string(data.year) + data.month`, or `data.shop + "-" + data.id`. */
function meansText(node: ASTNode): boolean {
	if (node.op === '+') return node.args.some(meansText);
	if (node.op === 'call') return node.args[0] === 'string';
	return textIn(node).some((text) => numberIn(text) === undefined);
}

function calculate(node: Pair, fields: Fields): void {
	if (meansText(node)) return;
	const apply = ARITHMETIC[node.op as Sign];
	replaceStep(node, (usual) => (left, right, ast, evaluator) => {
		if (typeof left === 'bigint' && typeof right === 'bigint')
			return usual(left, right, ast, evaluator);
		const [a, b] = [numberOf(left), numberOf(right)];
		const isText = node.op === '+' && typeof left === 'string' && typeof right === 'string';
		if (a === undefined || b === undefined) {
			// Joined, 5 and 007 would pass for 5007.
			if (isText ? numberIn(left + right) !== undefined : [left, right].some(mayBeNumber))
				throw noNumber(fields, node, [left, right]);
			return usual(left, right, ast, evaluator);
		}
		const result = numberIn(apply(a, b));
		if (result === undefined) throw doubtOn(fields, [node.args[1], node.args[0]], 'cannot be used');
		return result;
	});
}

/** Makes an expression read numbers as rows do. */
export function readNumbers(nodes: ASTNode[], fields: Fields): void {
	const floors = nodes.flatMap((node) =>
		sidesOf(node)
			.slice(1)
			.flatMap((larger) => amountsIn(larger, fields)),
	);
	for (const node of nodes) {
		if (sidesOf(node).length > 0) compareSizes(node as Pair, fields, floors);
		else if (node.op === '==' || node.op === '!=') compareValues(node, fields);
		else if (node.op === 'in') findInList(node, fields);
		else if (node.op in ARITHMETIC) calculate(node as Pair, fields);
		else if (node.op === '-_')
			replaceStep(
				node,
				(usual) =>
					(value, ...rest) =>
						usual(numberIn(value) ?? value, ...rest),
			);
	}
}
