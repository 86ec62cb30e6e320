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

/** Nothing, for a value that is no object. */
export function fieldsOf(value: unknown): JsonObject {
	return isObject(value) ? value : {};
}
