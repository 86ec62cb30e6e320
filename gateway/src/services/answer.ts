import { foldName } from '../../../core/action';
import { isObject, textOf, type Json, type JsonObject } from '../../../core/json';
import type { HttpAnswer } from '../platform/http';
import type { ExecutionOutcome } from '../records/executions/row';
import { inDoubt, notDone } from './outcome';

const WEB_PAGE =
	/^\s*<(?:!doctype html|!--|(?:html|head|body|meta|script|title|form|div|h1|p)[\s>])|<html[\s>]/i;
const FAILED = ['error', 'failed', 'failure', 'declined'];
const ERROR_FIELDS = ['error', 'errors', 'error_description', 'message', 'code', 'status'];

export function deniesSuccess({ ok, success }: JsonObject): boolean {
	return [ok, success].some((flag) => flag === false || flag === 'false');
}

function namesError({ error, errors, status }: JsonObject): boolean {
	const isGiven = (value: Json | undefined): boolean =>
		!!value && (typeof value !== 'object' || Object.keys(value).length > 0);
	return isGiven(error) || isGiven(errors) || FAILED.includes(foldName(textOf(status)));
}

/** Why an answer with a 2xx status is still no success, if it is not. */
export function doubtAbout(method: string, body: Json): string | undefined {
	if (typeof body === 'string' && WEB_PAGE.test(body.slice(0, 1000)))
		return 'a web page, such as a sign-in page';
	if (!isObject(body)) return undefined;
	if (deniesSuccess(body)) return 'a reply that says it did not succeed';
	if (body.ok === true || body.success === true || !namesError(body)) return undefined;
	// A record that was read without trouble can have an `error` or a `status` of its own.
	const isOnlyAnError =
		!!(body.error ?? body.errors) &&
		Object.entries(body).every(([name, value]) => value === null || ERROR_FIELDS.includes(name));
	return method !== 'GET' || isOnlyAnError ? 'a reply that names an error' : undefined;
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
