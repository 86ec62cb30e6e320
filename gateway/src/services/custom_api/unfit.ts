import { canonicalJson, fieldsOf, type Json, type JsonObject } from '../../../../core/json';
import { partsOf, typesOf } from './parts';

const DEEPEST = 3;
const BOUNDS = [
	['minimum', 'maximum'],
	['minLength', 'maxLength'],
	['minItems', 'maxItems'],
];
const SAMPLES: Json[] = ['', 1, 0.5, true, [], {}];

function isOfType(value: Json, type: Json): boolean {
	if (type === 'integer') return Number.isInteger(value);
	return type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

const choicesOf = (part: JsonObject): Json[] | undefined =>
	'const' in part ? [part.const ?? null] : Array.isArray(part.enum) ? part.enum : undefined;

/** Whether the types, choices or bounds of one field's schemas leave no value. */
function fitsNothing(parts: JsonObject[]): boolean {
	const choices = parts.map(choicesOf).filter((list) => list !== undefined);
	const others = choices.slice(1).map((list) => new Set(list.map(canonicalJson)));
	const isAllowed = (value: Json): boolean =>
		parts.every((part) => !part.type || typesOf(part).some((type) => isOfType(value, type))) &&
		others.every((list) => list.has(canonicalJson(value)));
	const numbers = (keyword: string): number[] =>
		parts.map((part) => part[keyword]).filter((bound) => typeof bound === 'number');
	const isOnlyNull = parts.every(({ type = 'null' }) => type === 'null');
	return (
		!(choices[0] ?? (isOnlyNull ? [null] : SAMPLES)).some(isAllowed) ||
		BOUNDS.some(([least, most]) => Math.max(...numbers(least)) > Math.min(...numbers(most)))
	);
}

/** The fields of a route for which every value is refused, each as its path. */
export function unfitFields(
	root: JsonObject,
	parts = partsOf(root, [root], ['allOf']),
	path: string[] = [],
): string[] {
	const required = parts.flatMap((part) => part.required ?? []).map(String);
	const named = parts.flatMap(({ properties }) => Object.keys(fieldsOf(properties)));
	return [...new Set([...named, ...required])].flatMap((name) => {
		const rules = parts.map(
			({ properties, patternProperties, additionalProperties }) =>
				fieldsOf(properties)[name] ?? (patternProperties ? true : additionalProperties),
		);
		const [own, at] = [partsOf(root, rules, ['allOf']), [...path, name]];
		if (fitsNothing(own) || (required.includes(name) && rules.includes(false))) return at.join('.');
		return at.length < DEEPEST ? unfitFields(root, own, at) : [];
	});
}
