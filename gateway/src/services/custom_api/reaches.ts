import { foldName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { formBy } from '../../../../core/forms/plainForm';
import { plainRequest } from '../../../../core/forms/request';
import { fieldsOf, textOf, type Json, type JsonObject } from '../../../../core/json';
import { matchesPattern } from '../../../../core/patterns';
import { isLoopback, joinUrl, plainPath } from '../../../../core/url';
import { PLACEHOLDER } from './layout';

type Target = { method: string; path: string; base_url: string };

/** As a lenient server reads it, to which `/refunds.json` is `/refunds`. */
function segmentsAt(baseUrl: string, path: string): string[] {
	const whole = plainPath(joinUrl(new URL(baseUrl).pathname, `/${path}`));
	return whole.replace(/\.(?:json|xml)$/, '').split('/');
}

/** Whatever the scheme, since a server may answer on both. */
function hostOf(baseUrl: string): string {
	const { hostname, port } = new URL(baseUrl);
	return `${isLoopback(hostname) ? 'localhost' : hostname.replace(/\.$/, '')}:${port}`;
}

/** Whether a server might take a raw request, sent to `baseUrl`, for a call of the route. */
export function reaches(
	data: JsonObject,
	baseUrl: string | undefined,
	route: Target,
	orBelow = false,
): boolean {
	if (!baseUrl || hostOf(baseUrl) !== hostOf(route.base_url)) return false;
	const form = formBy(plainRequest, data);
	if (form instanceof HermesError) return false;
	const { method, path, query, body } = form.data;
	const valuesOf = (value: Json | undefined): string[] =>
		[value ?? []]
			.flat()
			.map((entry) => foldName(typeof entry === 'string' ? entry : JSON.stringify(entry)));
	const methods = [method, fieldsOf(query)._method, fieldsOf(body)._method].flatMap(valuesOf);
	if (!methods.includes(foldName(route.method))) return false;
	const template = segmentsAt(route.base_url, route.path.replace(PLACEHOLDER, '*'));
	if (orBelow)
		return matchesPattern(template.join('/'), segmentsAt(baseUrl, textOf(path)).join('/'));
	// Some APIs have one path, and name the operation in the query.
	const isOther = [...new URLSearchParams(route.path.split('?')[1])].some(([name, value]) => {
		const given = valuesOf(fieldsOf(query)[name]);
		return given.length > 0 && !value.includes('{') && !given.includes(foldName(value));
	});
	// An escaped slash ends a segment for some servers, and is part of an id for others.
	const spellings = [textOf(path), textOf(path).replace(/%(?:25)*(?:2F|5C)/gi, '_')];
	return (
		!isOther &&
		spellings
			.map((spelling) => segmentsAt(baseUrl, spelling))
			.some(
				(segments) =>
					segments.length === template.length &&
					template.every((pattern, index) => matchesPattern(pattern, segments[index])),
			)
	);
}
