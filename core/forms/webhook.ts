import { textOf, type Json, type JsonObject } from '../json';
import { plainPath, unescapedPath } from '../url';
import type { PlainForm } from './plainForm';

export function methodIn(written: Json | undefined): string {
	return textOf(written).trim().toUpperCase() || 'POST';
}

export function plainWebhook(data: JsonObject): PlainForm {
	const url = URL.parse(textOf(data.url));
	if (!url) return { data };
	const plain = url.origin + unescapedPath(url.pathname) + url.search;
	// A rule may name a site with or without its closing slash.
	const isSite = url.pathname === '/' && !url.search;
	return {
		data: { ...data, url: plain, method: methodIn(data.method) },
		shapes: isSite ? { url: [[plain], [url.origin]] } : {},
		mayPassFor: { url: url.origin + plainPath(url.pathname) },
	};
}
