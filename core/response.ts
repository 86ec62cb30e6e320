import { ENDPOINTS, isExecuteEndpoint } from './api';
import { HermesError } from './error';
import { fieldsOf, isObject, textOf, type Json, type JsonObject } from './json';
import { carriesRefusal, startsAsJson } from './refusal';
import {
	inDoubt,
	isSuccess,
	OTHER_STATUSES,
	refusalOutcome,
	type Outcome,
	type ResultStatus,
} from './result';

export type HttpReply = { statusCode: number; body: Json | undefined };

const SUCCESS_AT = new Map<string, ResultStatus>([
	[ENDPOINTS.execute, 'completed'],
	[ENDPOINTS.executeApproved, 'completed'],
	[ENDPOINTS.validate, 'valid'],
	[ENDPOINTS.dryRun, 'dry_run'],
	[ENDPOINTS.approvals, 'approval_pending'],
]);
// On the validate route these speak of the action; other codes speak of the call.
const ACTION_FAULT_CODES = [200, 400, 413, 422];

export function errorCodeOf(body: unknown): string {
	if (!isObject(body)) return '';
	return textOf(isObject(body.error) ? body.error.code : body.code);
}

/** A sign-in page from a proxy also comes with a 200. */
function isStrayText(body: unknown): boolean {
	return typeof body === 'string' && body.trim() !== '';
}

function errorOf({ statusCode, body }: HttpReply, otherwise: string): HermesError {
	const fields = fieldsOf(body);
	const error = fieldsOf(fields.error);
	const said = textOf(error.message) || textOf(fields.message) || textOf(fields.error);
	const keepsCode = statusCode < 300 || (statusCode >= 400 && statusCode < 500);
	const isRedirect = statusCode >= 300 && statusCode < 400;
	const fallback = isRedirect
		? `The API answered with a redirect (HTTP ${statusCode}), which is never followed.`
		: `The API answered HTTP ${statusCode} without reporting a success.`;
	return new HermesError((keepsCode && errorCodeOf(body)) || otherwise, said || fallback, {
		...(isObject(error.details) && error.details),
		...(Array.isArray(fields.errors) && { errors: fields.errors }),
		...(typeof body === 'string' && { body: body.slice(0, 300) }),
		http_status: statusCode,
	});
}

function failureOf(reply: HttpReply, endpoint: string): Outcome {
	const body = fieldsOf(reply.body);
	const said = OTHER_STATUSES.find((status) => status === body.status);
	const isInvalid =
		endpoint === ENDPOINTS.validate &&
		isObject(reply.body) &&
		(ACTION_FAULT_CODES.includes(reply.statusCode) || errorCodeOf(body) === 'BLOCKED_ACTION');
	const codes: Partial<Record<ResultStatus, string>> = {
		approval_required: 'APPROVAL_REQUIRED',
		rejected: 'APPROVAL_REJECTED',
		expired: 'APPROVAL_EXPIRED',
		invalid: 'VALIDATION_ERROR',
	};
	const trusted = reply.statusCode < 500 || said === 'unknown' ? said : undefined;
	const status =
		isInvalid && (!trusted || trusted === 'failed') ? 'invalid' : (trusted ?? 'failed');
	const isDenied = reply.statusCode === 401 || reply.statusCode === 403;
	const code = codes[status] ?? (isDenied ? 'AUTHENTICATION_FAILED' : 'HERMES_API_ERROR');
	return {
		...refusalOutcome(errorOf(reply, code), status),
		result: body.result,
		replayed: body.replayed === true,
	};
}

function saysUnsuccessful(body: JsonObject, endpoint: string): boolean {
	if (body.success === false) return true;
	// Elsewhere a `status` or an `error` may belong to a record that was fetched without trouble.
	if (!SUCCESS_AT.has(endpoint)) return false;
	const verdicts = [body.valid, isObject(body.result) ? body.result.valid : undefined];
	return (
		[...OTHER_STATUSES, 'error'].some((status) => status === body.status) ||
		(body.success !== true && !!body.error) ||
		(isExecuteEndpoint(endpoint) && body.status === 'approval_pending') ||
		(endpoint === ENDPOINTS.validate && verdicts.includes(false))
	);
}

/** A server that says `completed` in our own form has read its provider's answer itself. */
function isInDoubt(body: Json | undefined, endpoint: string): boolean {
	if (typeof body === 'string') return startsAsJson(body);
	const fields = fieldsOf(body);
	const isOwnWord = fields.success === true && isSuccess(fields.status);
	return !isOwnWord && !saysUnsuccessful(fields, endpoint) && carriesRefusal(body);
}

/** Reads any server's answer. `endpoint` is the Hermes route that was called, or '' for another. */
export function normalizeResponse(reply: HttpReply, endpoint: string): Outcome {
	const { statusCode, body } = reply;
	const expected = SUCCESS_AT.get(endpoint) ?? 'completed';
	if (
		statusCode >= 200 &&
		statusCode < 300 &&
		isExecuteEndpoint(endpoint) &&
		isInDoubt(body, endpoint)
	) {
		const cause = `The API answered HTTP ${statusCode} with a reply that holds a refusal or cannot be read.`;
		return { ...inDoubt(cause, { http_status: statusCode }), result: body };
	}
	const isStray = endpoint !== '' && isStrayText(body);
	if (statusCode < 200 || statusCode >= 300 || isStray) return failureOf(reply, endpoint);
	if (!isObject(body)) return { status: expected, result: body === '' ? {} : body };
	if (saysUnsuccessful(body, endpoint)) {
		const status = body.status === 'approval_pending' ? 'approval_required' : body.status;
		return failureOf({ statusCode, body: { ...body, status } }, endpoint);
	}
	const isShaped = body.success === true && 'result' in body;
	const status = isSuccess(body.status) && body.status !== 'completed' ? body.status : expected;
	return {
		status: expected === 'completed' && (isShaped || endpoint !== '') ? status : expected,
		result: isShaped ? body.result : body,
		approval_required: body.approval_required === true,
		executed_at: (isShaped && textOf(body.executed_at)) || undefined,
		replayed: isShaped && body.replayed === true,
	};
}
