// Matches a regular expression as JavaScript does, but tries no fork twice at one place in the text,
// and counts its steps. JavaScript's own matcher can take years over 50 letters, and cannot be stopped.
import { RegExpParser, type AST } from '@eslint-community/regexpp';
import { spend, TooMuchWork } from './effort';
import { flagsAt, statesOf, type Mark, type State } from './states';

/** Each takes memory until the match ends. */
const MOST_OPEN_FORKS = 2_000_000;
const MARK_STEPS = 8;

/** What a match has passed, latest first. Only a pattern with a backreference keeps them. */
type Marks = { mark: Mark; at: number; earlier: Marks } | undefined;
type Subject = { text: string; isUnicode: boolean; flags: string; hasReferences: boolean };

function widthAt({ text, isUnicode }: Subject, at: number): number {
	return isUnicode && (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
}

/** Where the latest `count` marks of the node are. A repeat forgets the groups in it at each round. */
function placesOf(node: AST.Node, marks: Marks, count: number): number[] {
	const places: number[] = [];
	for (let one = marks; one && places.length < count; one = one.earlier) {
		spend(1);
		const { mark } = one;
		if (mark === node) places.push(one.at);
		else if (mark.type === 'Quantifier' && mark.start <= node.start && node.end <= mark.end) break;
	}
	return places;
}

/** Where the text goes on after the group's text has come again, or -1. */
function afterReference(
	{ text, flags }: Subject,
	{ node, isBackward }: Extract<State, { kind: 'reference' }>,
	at: number,
	marks: Marks,
): number {
	const edges = [node.resolved].flat().map((group) => placesOf(group, marks, 2));
	const [one, other] = edges.find(({ length }) => length === 2) ?? [0, 0];
	const wanted = text.substring(one, other);
	spend(wanted.length);
	const end = isBackward ? at - wanted.length : at + wanted.length;
	const found = text.substring(at, end);
	const isSame = flagsAt(node, flags).includes('i')
		? found.toLowerCase() === wanted.toLowerCase()
		: found === wanted;
	return isSame ? end : -1;
}

/** Where the text goes on after one character or anchor, or -1. */
function afterAtom(
	subject: Subject,
	{ atom, isBackward }: Extract<State, { kind: 'atom' }>,
	at: number,
): number {
	const from = isBackward ? at - widthAt(subject, at - 2) : at;
	atom.lastIndex = from;
	if (from < 0 || !atom.test(subject.text)) return -1;
	return isBackward ? from : atom.lastIndex;
}

/** Gives the marks of the first match, or false. `tried` has a bit for each fork and place. */
function run(
	subject: Subject,
	start: State,
	from: number,
	given: Marks,
	tried: Map<number, number>,
): Marks | false {
	const open = { states: [start], places: [from], marks: [given] };
	const wordsPerFork = (subject.text.length >> 5) + 1;
	for (let state = open.states.pop(); state; state = open.states.pop()) {
		let [at, marks] = [open.places.pop() as number, open.marks.pop()];
		while (at >= 0) {
			spend(1);
			if (state.kind === 'end') return marks;
			if (state.kind === 'fork') {
				const word = state.id * wordsPerFork + (at >> 5);
				const [bits, bit] = [tried.get(word) ?? 0, 1 << (at & 31)];
				if (bits & bit) break;
				// With a backreference, what comes of a fork depends on the way to it.
				if (!subject.hasReferences) tried.set(word, bits | bit);
				const ways: State[] = (state.ways ??= state.findWays());
				for (let way = ways.length - 1; way > 0; way--) {
					spend(1);
					open.states.push(ways[way]);
					open.places.push(at);
					open.marks.push(marks);
				}
				if (open.states.length > MOST_OPEN_FORKS) throw new TooMuchWork();
				state = ways[0];
				continue;
			}
			if (state.kind === 'atom') at = afterAtom(subject, state, at);
			else if (state.kind === 'reference') at = afterReference(subject, state, at, marks);
			else if (state.kind === 'mark') {
				spend(MARK_STEPS);
				marks = { mark: state.mark, at, earlier: marks };
			} else if (state.kind === 'progress') {
				if (placesOf(state.repeat, marks, 1)[0] === at) break;
			} else {
				const found = run(subject, state.body, at, marks, new Map());
				if ((found === false) !== state.isNegated) break;
				if (found) marks = found;
			}
			state = state.next;
		}
	}
	return false;
}

/** Gives `test` of the expression, which throws TooMuchWork where it would stall. */
export function matcherFor({ source, flags, unicode }: RegExp): (text: string) => boolean {
	const pattern = new RegExpParser().parsePattern(source, 0, source.length, { unicode });
	const hasReferences = /\\[1-9k]/.test(source);
	const isAnchored = pattern.alternatives.every(({ elements }) => elements[0]?.raw === '^');
	return (text) => {
		const subject = { text, isUnicode: unicode, flags, hasReferences };
		const start = statesOf(pattern, flags, text.length, hasReferences);
		const tried = new Map<number, number>();
		for (let at = 0; at <= (isAnchored ? 0 : text.length); at += widthAt(subject, at))
			if (run(subject, start, at, undefined, tried) !== false) return true;
		return false;
	};
}
