// A regular expression as the states that a match goes through. They are made as they are reached,
// so that a count such as {1,65535} costs only as much as the text uses of it.
import type { AST } from '@eslint-community/regexpp';
import { spend, TooMuchWork } from './effort';

/** An edge of a group, or the start of a repeat's round. */
export type Mark = AST.CapturingGroup | AST.Quantifier;

export type State =
	| { kind: 'end' }
	/** Its ways are tried in order. */
	| { kind: 'fork'; id: number; findWays(): State[]; ways?: State[] }
	/** One character or anchor, which JavaScript's own matcher tests in one step. */
	| { kind: 'atom'; atom: RegExp; isBackward: boolean; next: State }
	| { kind: 'look'; body: State; isNegated: boolean; next: State }
	| { kind: 'mark'; mark: Mark; next: State }
	/** A round that matched nothing is no round. */
	| { kind: 'progress'; repeat: AST.Quantifier; next: State }
	| { kind: 'reference'; node: AST.Backreference; isBackward: boolean; next: State };

const END: State = { kind: 'end' };
const MOST_STATES = 500_000;

/** With those that a group around it switches, as in `(?i:…)`. */
export function flagsAt({ parent }: AST.Node, flags: string): string {
	if (!parent) return flags;
	const outer = flagsAt(parent, flags);
	if (parent.type !== 'Group' || !parent.modifiers) return outer;
	const { add, remove } = parent.modifiers;
	return [...new Set(outer + add.raw)].filter((flag) => !remove?.raw.includes(flag)).join('');
}

const atoms = new WeakMap<AST.Node, RegExp>();

function atomFor(node: AST.Element, flags: string): RegExp {
	const known = atoms.get(node);
	if (known) return known;
	// By its number, since a character such as \1 can mean something else by itself.
	const hex = node.type === 'Character' && node.value.toString(16).padStart(4, '0');
	const source = hex ? `\\u${flags.includes('u') ? `{${hex}}` : hex}` : node.raw;
	const atom = new RegExp(source, `${flagsAt(node, flags)}y`);
	atoms.set(node, atom);
	return atom;
}

/** The first state, for a text of this length. Groups and rounds are marked only `withMarks`. */
export function statesOf(
	pattern: AST.Pattern,
	flags: string,
	length: number,
	withMarks: boolean,
): State {
	let count = 0;
	function countState(): number {
		spend(1);
		if (++count > MOST_STATES) throw new TooMuchWork();
		return count;
	}
	const fork = (findWays: () => State[]): State => ({ kind: 'fork', id: countState(), findWays });
	const marked = (mark: Mark, next: State): State =>
		withMarks ? { kind: 'mark', mark, next } : next;

	function anyOf(alternatives: AST.Alternative[], isBackward: boolean, next: State): State {
		return fork(() =>
			alternatives.map(({ elements }) =>
				(isBackward ? elements : elements.toReversed()).reduce(
					(after, element) => stateOf(element, isBackward, after),
					next,
				),
			),
		);
	}

	function repeated(repeat: AST.Quantifier, done: number, isBackward: boolean, next: State): State {
		const { min, max, greedy, element } = repeat;
		const round = (after: State): State => marked(repeat, stateOf(element, isBackward, after));
		const later = (): State => repeated(repeat, done + 1, isBackward, next);
		if (done >= max) return next;
		if (done < min) return fork(() => [round(later())]);
		const state = fork(() => {
			// A limit that the text is too short to reach is none.
			const after = max - min >= length ? state : later();
			const more = round(withMarks ? { kind: 'progress', repeat, next: after } : after);
			return greedy ? [more, next] : [next, more];
		});
		return state;
	}

	function stateOf(node: AST.Element, isBackward: boolean, next: State): State {
		countState();
		if (node.type === 'Quantifier') return repeated(node, 0, isBackward, next);
		if (node.type === 'Group') return anyOf(node.alternatives, isBackward, next);
		if (node.type === 'CapturingGroup')
			return marked(node, anyOf(node.alternatives, isBackward, marked(node, next)));
		if (node.type === 'Backreference') return { kind: 'reference', node, isBackward, next };
		if ('alternatives' in node) {
			const body = anyOf(node.alternatives, node.kind === 'lookbehind', END);
			return { kind: 'look', body, isNegated: node.negate, next };
		}
		const atom = atomFor(node, flags);
		return { kind: 'atom', atom, isBackward: isBackward && node.type !== 'Assertion', next };
	}

	return anyOf(pattern.alternatives, false, END);
}
