import canonicalize from 'canonicalize';
import { hash } from 'node:crypto';

export type Json = string | number | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

export function isObject(value: unknown): value is JsonObject {
	return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function textOf(value: unknown): string {
	return typeof value === 'string' ? value : '';
}

/** The RFC 8785 form. */
export function canonicalJson(value: unknown): string {
	return canonicalize(value) ?? '';
}

export function sha256(text: string): string {
	return hash('sha256', text);
}

/** The value if it is an object, or else an empty one. */
export function fieldsOf(value: unknown): JsonObject {
	return isObject(value) ? value : {};
}

/** The keys that a JSON pointer, such as `/items/0` or `#/$defs/order`, leads through. */
export function stepsOfPointer(pointer: string): string[] {
	return pointer
		.split('/')
		.slice(1)
		.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export type Leaf = { path: string[]; value: Json };

/** Each value that is no object with fields, and the keys that lead to it. A list is one value. */
export function leavesOf(value: Json | undefined, path: string[] = []): Leaf[] {
	if (!isObject(value) || (path.length > 0 && Object.keys(value).length === 0))
		return [{ path, value: value ?? null }];
	return Object.entries(value).flatMap(([key, child]) => leavesOf(child, [...path, key]));
}
