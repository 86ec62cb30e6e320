import { foldName } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import { isObject, textOf, type JsonObject } from '../../../core/json';
import { carriesRefusal, deniesSuccess, namesError } from '../../../core/refusal';
import type { HttpAnswer } from '../platform/http';
import type { ExecutionOutcome } from '../records/executions/row';
import { detailsOf, inDoubt, notDone } from './outcome';

const WEB_PAGE =
	/^\s*<(?:!doctype html|!--|(?:html|head|body|meta|script|title|form|div|h1|p)[\s>])|<html[\s>]/i;
const ERROR_FIELDS = ['error', 'errors', 'error_description', 'message', 'code', 'status'];
const REFUSAL = 'a reply that says it did not succeed';
const UNREADABLE = 'JSON that cannot be read';

/** A record that was read without trouble can have an `error` or a `status` of its own. */
function refusesRead(reply: JsonObject): boolean {
	const fields = Object.entries(reply).map(([name, value]) => [foldName(name), value] as const);
	const { error, errors, status } = Object.fromEntries(fields);
	const hasError = namesError(error) || namesError(errors) || foldName(textOf(status)) === 'error';
	const hasNoRecord = fields.every(
		([name, value]) => value === null || ERROR_FIELDS.includes(name),
	);
	return deniesSuccess(reply) || (hasError && hasNoRecord);
}

/** A read's JSON that cannot be stored as it is, such as very deep JSON, is still of use as text. */
function doubtAboutText(text: string): string | undefined {
	try {
		const reply: unknown = JSON.parse(text);
		return isObject(reply) && refusesRead(reply) ? REFUSAL : undefined;
	} catch {
		return UNREADABLE;
	}
}

/** Why an answer with a 2xx status is still no success, if it is not. */
export function doubtAbout(
	isRead: boolean,
	{ body, cause, isUnreadable }: HttpAnswer,
): string | undefined {
	if (cause === 'ERR_ENCODING_NOT_SUPPORTED') return 'text in a charset that is not known';
	if (WEB_PAGE.test(textOf(body).slice(0, 1000))) return 'a web page, such as a sign-in page';
	if (isUnreadable) return isRead ? doubtAboutText(textOf(body)) : UNREADABLE;
	// Some servers encode their JSON twice.
	const reply = typeof body === 'string' ? parseJson(body, 'The reply') : body;
	if (reply instanceof HermesError) return undefined;
	const isRefused = isRead ? isObject(reply) && refusesRead(reply) : carriesRefusal(reply);
	return isRefused ? REFUSAL : undefined;
}

/** A read changes nothing, so it has simply failed. */
export function noSuccess(
	service: string,
	isRead: boolean,
	answer: HttpAnswer,
	what: string,
): ExecutionOutcome {
	const message = `${service} answered HTTP ${answer.status} with ${what}.`;
	const details = detailsOf(answer);
	return isRead ? notDone('SERVICE_ERROR', message, details) : inDoubt(message, details);
}
