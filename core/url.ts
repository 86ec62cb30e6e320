import { HermesError } from './error';
import type { JsonObject } from './json';
import { checkAddress } from './limits';

const SENTINEL = 'http://base.invalid/base-of-the-path';

export function isLoopback(hostname: string): boolean {
	return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

export function checkBaseUrl(baseUrl: string, allowHttp: boolean): HermesError | undefined {
	const url = URL.parse(baseUrl);
	if (!url || !/^https?:$/.test(url.protocol) || /[?#]/.test(baseUrl)) {
		const message = 'Base URL must start with https:// or http:// and have no query.';
		return new HermesError('INVALID_ENDPOINT', message);
	}
	if (url.protocol === 'https:' || allowHttp || isLoopback(url.hostname)) return undefined;
	const message = `Plain HTTP to ${url.hostname} is refused. Use HTTPS, or turn on Allow HTTP (allowHttp) in the credential.`;
	return new HermesError('INVALID_ENDPOINT', message);
}

/** A path's segments as the most lenient server would read them: decoded, without `;params`. */
function segmentsOf(path: string): string[] {
	let plain = path;
	// Proxies in a row can each decode once.
	for (let round = 0; round < 4; round++) {
		plain = plain.replace(/%[0-7][\da-f]/gi, decodeURIComponent);
	}
	const names = plain.split(/[/\\]/).map((segment) => segment.split(/[;?#]/)[0].trim());
	return names.filter((name) => name !== '' && name !== '.');
}

/** One spelling for all the paths that a server might take for the same route. */
export function plainPath(path: string): string {
	return `/${segmentsOf(path.split('?')[0]).join('/').toLowerCase()}`;
}

/** The path that a lenient server would take a text for, with each `..` followed. */
export function resolvedPath(text: string): string {
	const kept: string[] = [];
	for (const name of segmentsOf(text.split('?')[0])) {
		if (name === '..') kept.pop();
		else kept.push(name);
	}
	return `/${kept.join('/')}`;
}

/** Without the escapes that every server reads as the letter, digit or mark that they stand for. */
export function unescapedPath(path: string): string {
	return path.replace(/%[\da-f]{2}/gi, (escape) => {
		const character = String.fromCharCode(parseInt(escape.slice(1), 16));
		return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
	});
}

/** Tidies a path, with any query, and refuses one that would leave the base URL it is put under. */
export function pathBelow(endpoint: string): string | HermesError {
	const tooLong = checkAddress(endpoint);
	if (tooLong) return tooLong;
	const [, path, query] = /^([^?#]*)([^#]*)/.exec(endpoint.trim()) ?? [];
	// Resolving under a stand-in catches `..` also when the real base has no path to climb out of.
	const resolved = new URL(SENTINEL + `/${path}`.replace(/\/+/g, '/') + query);
	const leaves =
		/^[a-z][a-z\d+.-]*:\/|[\\\p{Cc}]/iu.test(path) ||
		!resolved.href.startsWith(`${SENTINEL}/`) ||
		segmentsOf(resolved.pathname).includes('..');
	if (leaves) return new HermesError('INVALID_ENDPOINT', 'The path must stay below the base URL.');
	const below = resolved.href.slice(SENTINEL.length);
	return checkAddress(below) ?? below;
}

export function withoutEndSlashes(url: string): string {
	return url.replace(/(?<!\/)\/+$/, '');
}

export function joinUrl(baseUrl: string, path: string): string {
	return withoutEndSlashes(baseUrl) + path;
}

/** Adds query parameters to a path; a list repeats its name, and an object goes as JSON. */
export function addQuery(path: string, parameters: JsonObject): string | HermesError {
	let address = path;
	let separator = path.includes('?') ? '&' : '?';
	for (const [name, values] of Object.entries(parameters)) {
		for (const value of [values ?? []].flat()) {
			const text = typeof value === 'string' ? value : JSON.stringify(value);
			address += separator + String(new URLSearchParams([[name, text]]));
			separator = '&';
			// At each entry, because a repeated name makes the address far longer than the data.
			const tooLong = checkAddress(address);
			if (tooLong) return tooLong;
		}
	}
	return address;
}
