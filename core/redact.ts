import { isObject } from './json';

// Anything shorter would garble ordinary words, and is no secret.
const SHORTEST_SECRET = 4;

export const REDACTED = '[redacted]';

function scrub(value: unknown, spellings: string[]): unknown {
	if (typeof value === 'string') {
		return spellings.reduce((text, secret) => text.replaceAll(secret, REDACTED), value);
	}
	if (Array.isArray(value)) return value.map((entry) => scrub(entry, spellings));
	if (!isObject(value)) return value;
	return Object.fromEntries(
		Object.entries(value).map((entry) => scrub(entry, spellings) as [string, unknown]),
	);
}

/** Makes a function that removes the secrets, as a server might echo them, from any JSON value. */
export function redactor(secrets: string[]): <T>(value: T) => T {
	const escape = (text: string): string => JSON.stringify(text).slice(1, -1);
	const spellings = secrets
		.filter((secret) => secret.length >= SHORTEST_SECRET)
		.flatMap((secret) => [secret, encodeURIComponent(secret), escape(secret)])
		.sort((a, b) => b.length - a.length);
	const inJson = [...new Set(spellings.map(escape))];
	return <T>(value: T): T => {
		const text = inJson.length > 0 ? (JSON.stringify(value) ?? '') : '';
		return inJson.some((secret) => text.includes(secret)) ? (scrub(value, spellings) as T) : value;
	};
}
