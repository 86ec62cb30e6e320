import { canonicalJson, isObject, type Json, type JsonObject } from '../../../../core/json';
import { hasHidden, lineBreakOf } from '../words/visible';

/** One value of a payload, or a group of values. */
export type Field = {
	/** Of its form control. A number, because a key may hold anything. */
	name: string;
	label: string;
	isListEntry: boolean;
	value: Json;
	text: string;
	children: Field[];
};

function textFor(value: Json): string {
	if (typeof value === 'string') return value.replaceAll(lineBreakOf(value), '\n');
	return typeof value === 'object' ? '' : String(value);
}

export function shownFields(data: JsonObject): Field[] {
	let count = 0;
	const childrenOf = (parent: Json): Field[] => {
		if (typeof parent !== 'object' || parent === null) return [];
		const isListEntry = Array.isArray(parent);
		return Object.entries(parent).map(([key, value = null], index) => ({
			name: `field${count++}`,
			label: isListEntry ? String(index + 1) : key,
			isListEntry,
			value,
			text: textFor(value),
			children: childrenOf(value),
		}));
	};
	return childrenOf(data);
}

export function countValues(value: unknown): number {
	if (typeof value !== 'object' || value === null) return 0;
	return Object.values(value).reduce<number>((sum, child) => sum + 1 + countValues(child), 0);
}

export function holdsHidden(fields: Field[]): boolean {
	return fields.some(
		({ label, text, children }) => hasHidden(label + text) || holdsHidden(children),
	);
}

type Change = { before: Field[]; after: Field[] };

/** The parts of `data` that `other` lacks or has otherwise. A list differs as a whole. */
export function differing(data: JsonObject, other: JsonObject): JsonObject {
	const entries = Object.entries(data).flatMap(([key, value]) => {
		const counterpart = Object.hasOwn(other, key) ? other[key] : undefined;
		if (canonicalJson(value) === canonicalJson(counterpart)) return [];
		return [
			[key, isObject(value) && isObject(counterpart) ? differing(value, counterpart) : value],
		];
	});
	return Object.fromEntries(entries) as JsonObject;
}

export function changeBetween(before: JsonObject, after: JsonObject): Change {
	return {
		before: shownFields(differing(before, after)),
		after: shownFields(differing(after, before)),
	};
}
