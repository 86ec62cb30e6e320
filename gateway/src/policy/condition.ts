import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { plainRecipient } from '../../../core/addresses';
import { keepPattern, unboxed } from './cel';

/** Gives undefined where CEL cannot work it out, as for a missing field. */
type Evaluate = (variables: Record<string, unknown>) => unknown;

export type Expression = {
	source: string;
	evaluate: Evaluate;
	/** The same, with the addresses and phone numbers in its own text put in their plain form. */
	evaluateOnAddresses: Evaluate;
	/** The fields, functions and texts that it names. */
	words: Set<string>;
	/** The names of the facts that it reads. */
	facts: string[];
	/** One test for each way in which it may look for something in a text. */
	probes: Probe[];
};

type Probe = { asWritten(text: string): boolean; inPlainForm(text: string): boolean };

type Edit = { start: number; end: number; text: string };

function nodesOf(part: unknown): ASTNode[] {
	if (Array.isArray(part)) return part.flatMap(nodesOf);
	if (typeof part !== 'object' || part === null || !('op' in part)) return [];
	return [part as ASTNode, ...nodesOf((part as ASTNode).args)];
}

function literalIn(node: ASTNode): string[] {
	return node.op === 'value' && typeof node.args === 'string' ? [node.args] : [];
}

function factIn(node: ASTNode): string[] {
	const isFacts = (part: ASTNode): boolean => part.op === 'id' && part.args === 'facts';
	if (node.op === '.' && isFacts(node.args[0])) return [node.args[1]];
	if (node.op === 'in' && isFacts(node.args[1])) return literalIn(node.args[0]);
	return node.op === '[]' && isFacts(node.args[0]) ? literalIn(node.args[1]) : [];
}

function patternIn(node: ASTNode): ASTNode[] {
	return node.op === 'rcall' && node.args[0] === 'matches' ? node.args[2] : [];
}

/** A query's values are tried as numbers and as text, and only the shape that the rule means may answer. */
function isListOfChoices({ op, start, end }: ASTNode, source: string): boolean {
	return op === 'list' || /^data\.query\.\w+$/.test(source.slice(start, end));
}

/** Makes `in [...]` strict about types, and `matches` RE2's. */
function stricterEdits(node: ASTNode, source: string): Edit[] {
	const insert = (at: number, text: string): Edit => ({ start: at, end: at, text });
	if (node.op === 'in' && isListOfChoices(node.args[1], source))
		return [insert(node.args[1].start, ' choices('), insert(node.args[1].end, ')')];
	if (node.op !== 'rcall' || node.args[0] !== 'matches') return [];
	return [insert(source.indexOf('matches', node.args[1].end) + 'matches'.length, 'Re2')];
}

function evaluatorOf(cel: Environment, source: string, edits: Edit[]): Evaluate {
	const edited = edits
		.toSorted((one, other) => other.start - one.start)
		.reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), source);
	const { error } = cel.check(edited);
	if (error) throw new Error(error.summary);
	const evaluate = cel.parse(edited);
	return (variables) => {
		try {
			return unboxed(evaluate(variables));
		} catch {
			return undefined;
		}
	};
}

function probesFor(word: string): Probe[] {
	const tests = [
		(text: string, part: string) => text === part,
		(text: string, part: string) => text.startsWith(part),
		(text: string, part: string) => text.endsWith(part),
		(text: string, part: string) => text.includes(part),
	];
	return tests.map((test) => ({
		asWritten: (text) => test(text, word),
		inPlainForm: (text) => test(text, plainRecipient(word)),
	}));
}

/** Throws, with the reason, if the text is not CEL that can give one of the `types`, if any are named. */
export function compileExpression(cel: Environment, source: string, types: string[]): Expression {
	const { error, type } = cel.check(source);
	if (error) throw new Error(error.summary);
	if (types.length > 0 && ![...types, 'dyn'].includes(String(type)))
		throw new Error(`it gives ${type}, not ${types[0]}`);
	const nodes = nodesOf(cel.parse(source).ast);
	const patterns = nodes.flatMap(patternIn);
	const inPatterns = nodesOf(patterns);
	const texts = nodes.filter((node) => !inPatterns.includes(node));
	const named = texts.flatMap((node) => (node.op === '.' ? [node.args[1]] : literalIn(node)));
	const functions = nodes.flatMap((node) =>
		node.op === 'call' || node.op === 'rcall' ? [node.args[0]] : [],
	);
	const stricter = nodes.flatMap((node) => stricterEdits(node, source));
	const plainer = texts.flatMap((node) =>
		literalIn(node)
			.filter((text) => plainRecipient(text) !== text)
			.map((text) => ({
				start: node.start,
				end: node.end,
				text: JSON.stringify(plainRecipient(text)),
			})),
	);
	const matchers = patterns.flatMap(literalIn).map(keepPattern);
	return {
		source,
		evaluate: evaluatorOf(cel, source, stricter),
		evaluateOnAddresses: evaluatorOf(cel, source, [...stricter, ...plainer]),
		words: new Set([...named, ...functions]),
		facts: [...new Set(nodes.flatMap(factIn))],
		probes: [
			...named.flatMap(probesFor),
			...matchers.map((test) => ({ asWritten: test, inPlainForm: test })),
		],
	};
}
