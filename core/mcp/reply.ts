import { ENDPOINTS, MCP_ENDPOINT } from '../api';
import { HermesError } from '../error';
import { parseJson } from '../extract/parse';
import { isObject, textOf, type Json, type JsonObject } from '../json';
import { normalizeResponse, type HttpReply } from '../response';
import { refusalOutcome, type Outcome } from '../result';

/** JSON-RPC's code for a server that broke, perhaps after it had acted. */
const INTERNAL_ERROR = -32603;

function protocolFailure(error: Json): Outcome {
	const { code, message } = isObject(error) ? error : { code: null, message: error };
	const said = textOf(message) || 'The API answered with a JSON-RPC error.';
	const fault = new HermesError('HERMES_API_ERROR', said, { rpc_code: code });
	return refusalOutcome(fault, code === INTERNAL_ERROR ? 'unknown' : 'failed');
}

function toolFailure({ content, structuredContent, isError }: JsonObject): Outcome | undefined {
	const parts = Array.isArray(content) ? content.filter(isObject) : [];
	const texts = parts.map(({ text }) => textOf(text));
	const refusal = [structuredContent, ...texts.map((text) => parseJson(text, 'The answer'))].find(
		(answer) => isObject(answer) && answer.success === false,
	) as JsonObject | undefined;
	if (refusal) return normalizeResponse({ statusCode: 200, body: refusal }, ENDPOINTS.execute);
	if (isError !== true) return undefined;
	const said = texts.join(' ').trim().slice(0, 300) || 'The tool reported an error.';
	return refusalOutcome(new HermesError('HERMES_API_ERROR', said));
}

function failureIn({ error, result }: JsonObject): Outcome | undefined {
	if (error) return protocolFailure(error);
	return isObject(result) ? toolFailure(result) : undefined;
}

/** MCP refuses with HTTP 200. A list of calls is a success only if each of its answers is. */
export function normalizeMcpResponse(reply: HttpReply): Outcome {
	const outcome = normalizeResponse(reply, MCP_ENDPOINT);
	if (outcome.error) return outcome;
	const answers = (Array.isArray(reply.body) ? reply.body : [reply.body]).filter(isObject);
	const failures = answers.flatMap((answer) => failureIn(answer) ?? []);
	const worst = failures.find(({ status }) => status === 'unknown') ?? failures[0];
	if (!worst?.error) return outcome;
	const succeeded = answers.length - failures.length;
	const error = { ...worst.error };
	if (succeeded > 0) {
		error.message += ` Of the ${answers.length} calls, ${succeeded} succeeded.`;
		error.details = { ...error.details, succeeded };
	}
	return { status: worst.status, error, result: reply.body };
}
