import { readFileSync } from 'node:fs';
import {
	isMap,
	isNode,
	isPair,
	isScalar,
	isSeq,
	LineCounter,
	parseDocument,
	visit,
	type Document,
} from 'yaml';
import type { z } from 'zod';
import { cutShortHint, syntaxProblems, type Problem } from './syntax';

const SECRET_NAME = /auth(?!ors?$)|key$|token$|secret|cookie|password|signature/i;

/** Whether a header or a field, by its name, holds something that signs in. */
export function namesSignIn(name: string): boolean {
	return /auth(?!or(?!i[sz]))|token|secret|passw|cookie|session|signature|credential|[cx]srf|jwt|bearer|login|(?:api|app|access|private|subscription|consumer)[_-]?key|^(?:x-(?:.*-)?)?(?:key|otp)$/i.test(
		name,
	);
}

/** `client_auth` names a way to sign in. Rules and routes have the user's own field names, and no secret but a fixed value. */
function holdsSecret(names: string[]): boolean {
	const name = names.at(-1) ?? '';
	if (names[2] === 'routes' && names[4] === 'fields' && name === 'value')
		return namesSignIn(names[5]);
	if (
		names[0] === 'policy' ||
		names[2] === 'routes' ||
		names.slice(-2).join('.') === 'oauth2.client_auth'
	)
		return false;
	return SECRET_NAME.test(name);
}

/** Fills in `${NAME}` after parsing, so that a value from the environment stays one value. */
function interpolate(document: Document, problems: Problem[]): string[] {
	const secrets: string[] = [];
	visit(document, {
		Scalar(position, node, ancestors) {
			const names = ancestors.filter(isPair).map((pair) => String(pair.key));
			if (position === 'key' || typeof node.value !== 'string') return;
			const value = node.value.replace(/\$\{(\w+)\}/g, (_, name: string) => {
				const found = process.env[name];
				if (found === undefined) {
					problems.push({
						offset: node.range?.[0] ?? 0,
						message: `the environment variable ${name} is not set`,
					});
				} else if (names.includes('headers')) secrets.push(found);
				return found ?? '';
			});
			node.value = value;
			// The last word, so that the token of "Bearer token" is caught also on its own.
			if (holdsSecret(names)) secrets.push(value.trim().split(' ').at(-1) ?? '');
		},
	});
	return secrets;
}

/** As a number, a rule's +15550100123, 007 or long id would no longer be what was written. */
function keepDigits(document: Document): void {
	visit(document, {
		Scalar(_position, node, ancestors) {
			const isInCondition = String(ancestors.filter(isPair).at(-2)?.key) === 'conditions';
			if (typeof node.value === 'number' && isInCondition) node.value = node.source;
		},
	});
}

/** Where the deepest part of `path` that exists is written. */
function offsetOf(node: unknown, [step, ...rest]: PropertyKey[], offset = 0): number {
	const pair = isMap(node) && node.items.find(({ key }) => isScalar(key) && String(key) === step);
	const [marker, child] = pair
		? [pair.key, pair.value]
		: isSeq(node)
			? [node.items[Number(step)], node.items[Number(step)]]
			: [];
	return isNode(marker) ? offsetOf(child, rest, marker.range?.[0]) : offset;
}

type Loaded<Value> = { value: Value; secrets: string[]; isEmpty: boolean };

/** Throws an error that gives the line of every problem, and none of the file's values. */
export function loadYaml<Value>(path: string | undefined, schema: z.ZodType<Value>): Loaded<Value> {
	const text = path ? new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)) : '';
	return readYaml(text, `${path} line`, schema, interpolate);
}

/** Without `fillIn`, the environment is not read. Each line of the error starts with `place` and a line's number. */
export function readYaml<Value>(
	text: string,
	place: string,
	schema: z.ZodType<Value>,
	fillIn?: typeof interpolate,
): Loaded<Value> {
	const lineCounter = new LineCounter();
	const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
	const problems = syntaxProblems(document, text);
	keepDigits(document);
	const secrets = fillIn?.(document, problems) ?? [];
	const written: unknown = problems.length === 0 ? document.toJS() : undefined;
	const parsed = problems.length === 0 ? schema.safeParse(written) : undefined;
	if (parsed?.success) return { value: parsed.data, secrets, isEmpty: written === null };
	for (const issue of parsed?.error.issues ?? []) {
		const isUnknown = issue.code === 'unrecognized_keys';
		for (const at of isUnknown ? issue.keys.map((key) => [...issue.path, key]) : [issue.path]) {
			const fault = isUnknown
				? 'unknown key'
				: issue.message + cutShortHint(document.getIn(at, true), text);
			const message = `${at.join('.') || 'the file'}: ${fault}`;
			problems.push({ offset: offsetOf(document.contents, at), message });
		}
	}
	const lines = problems.map(
		({ offset, message }) => `${place} ${lineCounter.linePos(offset).line}: ${message}`,
	);
	throw new Error(lines.join('\n'));
}
