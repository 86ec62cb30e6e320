import { foldName } from '../../../core/action';
import { isObject, textOf, type Json, type JsonObject } from '../../../core/json';
import type { HttpAnswer } from '../platform/http';
import type { ExecutionOutcome } from '../records/executions/row';
import { inDoubt, notDone } from './outcome';

const WEB_PAGE =
	/^\s*<(?:!doctype html|!--|(?:html|head|body|meta|script|title|form|div|h1|p)[\s>])|<html[\s>]/i;
const FAILED = ['fail', 'failed', 'failure', 'declined'];
const ERROR_FIELDS = ['error', 'errors', 'error_description', 'message', 'code', 'status'];

/** Some frameworks write `Success` and `Error`. */
function withFoldedNames(reply: JsonObject): JsonObject {
	return Object.fromEntries(Object.entries(reply).map(([name, value]) => [foldName(name), value]));
}

export function deniesSuccess(reply: JsonObject): boolean {
	const { ok, success } = withFoldedNames(reply);
	return [ok, success].some((flag) => flag === false || flag === 'false' || flag === 0);
}

function isGiven(value: Json | undefined): boolean {
	return !!value && (typeof value !== 'object' || Object.keys(value).length > 0);
}

function namesError(method: string, reply: JsonObject): boolean {
	const { ok, success, error, errors, status } = reply;
	if (ok === true || success === true) return false;
	const state = foldName(textOf(status));
	const hasError = isGiven(error) || isGiven(errors) || state === 'error';
	if (method !== 'GET') return hasError || FAILED.includes(state);
	// A record that was read without trouble can have an `error` or a `status` of its own.
	return (
		hasError &&
		Object.entries(reply).every(([name, value]) => value === null || ERROR_FIELDS.includes(name))
	);
}

/** Why an answer with a 2xx status is still no success, if it is not. */
export function doubtAbout(method: string, body: Json): string | undefined {
	if (typeof body === 'string' && WEB_PAGE.test(body.slice(0, 1000)))
		return 'a web page, such as a sign-in page';
	// A list that was read holds records. One that answers a write holds its results.
	const replies = (method === 'GET' ? [body] : [body].flat()).filter(isObject);
	if (replies.some(deniesSuccess)) return 'a reply that says it did not succeed';
	const hasError = isObject(body) && namesError(method, withFoldedNames(body));
	return hasError ? 'a reply that names an error' : undefined;
}

/** A read changes nothing, so it has simply failed. */
export function noSuccess(
	service: string,
	method: string,
	{ status, body }: HttpAnswer,
	what: string,
): ExecutionOutcome {
	const message = `${service} answered HTTP ${status} with ${what}.`;
	const details = { service_status: status, service_body: body };
	return method === 'GET' ? notDone('SERVICE_ERROR', message, details) : inDoubt(message, details);
}
