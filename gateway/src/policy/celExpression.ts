import type { ASTNode, Environment, ParseResult } from '@marcbachmann/cel-js';
import { RE2JS } from 're2js';
import { asAddressPart, plainRecipient } from '../../../core/addresses';
import { recipientsOf, type Subject } from '../../../core/rules/subject';
import { isAmong, replaceStep, ruleLanguage, unboxed } from './cel';
import { Doubt, doubtOn, fieldsIn, listOfLoop, nodesOf, textIn, type Fields } from './celFields';
import { readNumbers } from './celNumbers';
import { readTimes } from './celTime';

type Variables = Record<string, unknown>;

/** Gives a Doubt where CEL cannot work it out, as for a missing field. */
export type Evaluate = (variables: Variables) => unknown;

export type Expression = {
	source: string;
	evaluate: Evaluate;
	/** The same, with the addresses and phone numbers in its own text put in their plain form. */
	evaluateOnAddresses: Evaluate;
	/** The fields, functions and texts that it names. */
	words: Set<string>;
	/** The names of the facts that it reads. */
	facts: string[];
	usesRecipients: boolean;
	/** The paths in `data` that it takes for addresses. */
	addressFields: string[][];
	/** One test for each way in which it may look for something in a text. */
	probes: Probe[];
};

type Probe = { asWritten(text: string): boolean; inPlainForm(text: string): boolean };

/** As `recipients`, it gives a loop no answer, where `all` would hold for an empty list. */
export const NOBODY: string[] = [];

function factIn(node: ASTNode): string[] {
	const isFacts = (part: ASTNode): boolean => part.op === 'id' && part.args === 'facts';
	if (node.op === '.' && isFacts(node.args[0])) return [node.args[1]];
	if (node.op === 'in' && isFacts(node.args[1])) return textIn(node.args[0]);
	return node.op === '[]' && isFacts(node.args[0]) ? textIn(node.args[1]) : [];
}

function patternIn(node: ASTNode): ASTNode[] {
	return node.op === 'rcall' && node.args[0] === 'matches' ? node.args[2] : [];
}

/** The library's own `matches` is JavaScript's, which reads other patterns and can take for ever. */
function matcherOf(pattern: string): (text: string) => boolean {
	const compiled = RE2JS.compile(pattern);
	return (text) => compiled.matcher(text).find();
}

function tighten(node: ASTNode): void {
	if (node.op === 'in' && node.args[1].op === 'list')
		replaceStep(node, () => (value, choices) => {
			if (typeof value === 'object') throw new Error('Only one value can be among choices.');
			return isAmong(value, choices as unknown[]);
		});
	if (listOfLoop(node))
		replaceStep(node, (usual) => (list, ...rest) => {
			if (list === NOBODY) throw new Doubt('recipients is missing');
			return usual(list, ...rest);
		});
	for (const written of patternIn(node)) {
		const fixed = textIn(written).map(matcherOf).at(0);
		replaceStep(node, () => (values) => {
			const [text, pattern] = values as unknown[];
			if (typeof text !== 'string' || typeof pattern !== 'string')
				throw new Error('Only text can match a pattern.');
			return (fixed ?? matcherOf(pattern))(text);
		});
	}
}

/** Throws for a part that fails whatever the action is. */
function tryConstant(node: ASTNode): void {
	if ((node.op === '/' || node.op === '%') && [0, 0n].includes(node.args[1].args as number))
		throw new Error('division by zero');
	if (node.op === 'value' || nodesOf(node).some(({ op }) => op === 'id')) return;
	// The library works out only whole expressions, so the part becomes the entry of a list.
	const list = ruleLanguage.parse('[0]');
	list.check();
	Object.assign(list.ast, { args: [node] });
	list({});
}

type Failure = Error & { summary?: string; code?: string; node?: ASTNode };

/** Where no service says whom an action reaches, it is every address in its data. */
export function withRecipients<Given extends Variables>(variables: Given): Given {
	return { ...variables, recipients: recipientsOf(variables as Subject) };
}

function evaluatorOf(cel: Environment, parsed: ParseResult, usesRecipients: boolean): Evaluate {
	const [nodes, fields] = [nodesOf(parsed.ast), fieldsIn(parsed.ast)];
	for (const node of nodes) tighten(node);
	if (cel === ruleLanguage) {
		readNumbers(nodes, fields);
		for (const node of nodes) readTimes(node);
		for (const node of nodes) tryConstant(node);
	}
	return (variables) => {
		try {
			const result: unknown = parsed(usesRecipients ? withRecipients(variables) : variables);
			return typeof result === 'boolean' ? result : unboxed(result);
		} catch (error) {
			if (error instanceof Doubt) return error;
			const { code, node = parsed.ast } = error as Failure;
			const lack =
				node.op === '[]' && node.args[1].op !== 'value' ? 'has no such entry' : 'is missing';
			const flaw = code === 'no_such_key' ? lack : 'cannot be read';
			return doubtOn(fields, [node, parsed.ast], flaw);
		}
	};
}

function addressFieldsIn(nodes: ASTNode[], fields: Fields): string[][] {
	const tested = nodes.flatMap((node) =>
		node.op === 'rcall' &&
		node.args[0] === 'endsWith' &&
		node.args[2].flatMap(textIn).some(asAddressPart)
			? (fields.get(node.args[1]) ?? [])
			: [],
	);
	const named = [...fields.values()].filter((field) => /\.(?:to|cc|bcc)$/.test(field));
	return [...new Set([...named, ...tested])]
		.filter((field) => field.startsWith('data.'))
		.map((field) => field.split('.').slice(1));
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

function compile(cel: Environment, source: string, types: string[]): Expression {
	const [parsed, plainer] = [cel.parse(source), cel.parse(source)];
	const { error, type } = parsed.check();
	if (error) throw error;
	if (types.length > 0 && ![...types, 'dyn'].includes(String(type)))
		throw new Error(`it gives ${type}, not ${types[0]}`);
	const textsOf = (all: ASTNode[]): ASTNode[] => {
		const inPatterns = all.flatMap(patternIn).flatMap(nodesOf);
		return all.filter((node) => !inPatterns.includes(node));
	};
	for (const node of textsOf(nodesOf(plainer.ast)))
		for (const text of textIn(node)) Object.assign(node, { args: plainRecipient(text) });
	plainer.check();

	const nodes = nodesOf(parsed.ast);
	const named = textsOf(nodes).flatMap((node) => (node.op === '.' ? [node.args[1]] : textIn(node)));
	const functions = nodes.flatMap((node) =>
		node.op === 'call' || node.op === 'rcall' ? [node.args[0]] : [],
	);
	const matchers = nodes.flatMap(patternIn).flatMap(textIn).map(matcherOf);
	const usesRecipients = nodes.some(({ op, args }) => op === 'id' && args === 'recipients');
	return {
		source,
		evaluate: evaluatorOf(cel, parsed, usesRecipients),
		evaluateOnAddresses: evaluatorOf(cel, plainer, usesRecipients),
		words: new Set([...named, ...functions]),
		facts: [...new Set(nodes.flatMap(factIn))],
		usesRecipients,
		addressFields: addressFieldsIn(nodes, fieldsIn(parsed.ast)),
		probes: [
			...named.flatMap(probesFor),
			...matchers.map((test) => ({ asWritten: test, inPlainForm: test })),
		],
	};
}

/** Throws, with the reason, if the text is not CEL that can give one of the `types`, if any are named. */
export function compileExpression(cel: Environment, source: string, types: string[]): Expression {
	try {
		return compile(cel, source, types);
	} catch (error) {
		const { summary, message } = error as Failure;
		throw new Error(summary ?? message, { cause: error });
	}
}
