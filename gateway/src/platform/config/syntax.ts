import { isPair, isScalar, visit, type Document, type Scalar, type YAMLError } from 'yaml';

export type Problem = { offset: number; message: string };

const QUOTE_IT = 'put it in quotes';
/** The keys whose values are CEL. */
const CONDITION_KEY = /^(?:when|of|by|\w+_when)$/;
const CEL_TEXT = /"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\/\/.*/g;
const TAG_FAULT = `YAML would drop the start of this value, from the "!" on; ${QUOTE_IT}`;

function problemOf({ code, pos, message }: YAMLError): Problem {
	// The library's own words would quote the value, which may be a password.
	if (code === 'TAG_RESOLVE_FAILED') return { offset: pos[0], message: TAG_FAULT };
	const mayBeText = ['UNEXPECTED_TOKEN', 'BLOCK_AS_IMPLICIT_KEY', 'BAD_ALIAS'].includes(code);
	return {
		offset: pos[0],
		message: mayBeText ? `${message}; if this is one value, ${QUOTE_IT}` : message,
	};
}

/** Where YAML joins lines, a `//` comment takes the next line with it. */
function swallowsLine(condition: string, source: string): boolean {
	const parts = condition.match(CEL_TEXT) ?? [];
	const isSwollen = (part: string): boolean => part.startsWith('//') && !source.includes(part);
	return source.includes('\n') && parts.some(isSwollen);
}

/** What YAML takes from a condition without a word, leaving one that may still be valid. */
function conditionFault({ tag, anchor, value, range }: Scalar, text: string): string | undefined {
	if (tag) return TAG_FAULT;
	if (anchor && /[^\p{L}\p{N}_-]/u.test(anchor))
		return `YAML would drop the start of this value, from the "&" on; ${QUOTE_IT}`;
	if (swallowsLine(String(value), text.slice(range?.[0], range?.[1])))
		return 'YAML joins these lines, so the // comment would hide the next one; start the value with |';
	return undefined;
}

/** What YAML cannot read, and what it would read as something else than was written. */
export function syntaxProblems(document: Document, text: string): Problem[] {
	const problems = [...document.errors, ...document.warnings].map(problemOf);
	if (problems.length > 0) return problems;
	visit(document, {
		Alias(_position, node) {
			if (node.resolve(document)) return;
			const message = `YAML reads a value that starts with "*" as a reference; ${QUOTE_IT}`;
			problems.push({ offset: node.range?.[0] ?? 0, message });
		},
		Scalar(position, node, ancestors) {
			const pair = ancestors.at(-1);
			const isCondition =
				position === 'value' && isPair(pair) && CONDITION_KEY.test(String(pair.key));
			const message = isCondition ? conditionFault(node, text) : node.tag === '!' && TAG_FAULT;
			if (message) problems.push({ offset: node.range?.[0] ?? 0, message });
		},
	});
	return problems;
}

/** To add to the fault of an unquoted value that may have ended earlier than its writer meant. */
export function cutShortHint(node: unknown, text: string): string {
	if (!isScalar(node) || node.type !== 'PLAIN' || !/["'(]/.test(String(node.value))) return '';
	const mark = /^[ \t]*([#,])/.exec(text.slice(node.range?.[1]))?.[1];
	return mark ? ` (YAML ends the value at the "${mark}"; if it goes on, ${QUOTE_IT})` : '';
}
