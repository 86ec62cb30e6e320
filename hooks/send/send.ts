import {
	sleep,
	type DeclarativeRestApiSettings,
	type IExecutePaginationFunctions,
	type IHttpRequestOptions,
	type Logger,
} from 'n8n-workflow';
import { headerSafe, mayCarryOut, MCP_ENDPOINT } from '../../core/api';
import { CONTEXT_HEADER, contextHeader } from '../../core/context';
import type { HermesCredential } from '../../core/credential';
import { HermesError } from '../../core/error';
import { isHermesResult, refusalOutcome } from '../../core/result';
import { isRetryable, leavesInDoubt, retryDelayMs } from '../../core/retry';
import { checkBaseUrl, joinUrl } from '../../core/url';
import type { LogLevel } from '../options';
import { planOf, type PlannedRequest } from '../plan';
import type { Answer, Attempt } from '../results';
import type { Identity } from './identity';
import { networkFailure } from './networkFailure';

export type Routing = DeclarativeRestApiSettings.ResultOptions;
export type Sender = (request: PlannedRequest) => Promise<Attempt>;

const LEVELS: LogLevel[] = ['error', 'warn', 'info', 'debug'];

function checkCredential({ baseUrl, allowHttp }: HermesCredential): HermesError | undefined {
	if (baseUrl) return checkBaseUrl(baseUrl, allowHttp);
	return new HermesError('AUTHENTICATION_FAILED', 'The node has no Hermes API credential.');
}

function httpOptions(
	routing: Routing,
	request: PlannedRequest,
	{ subject }: Identity,
): IHttpRequestOptions {
	const { run, options, context } = planOf(routing.options as IHttpRequestOptions);
	const { idempotency_key, correlation_id } = subject;
	// Always text: the HTTP client drops keys such as `constructor` when it copies an object.
	const body =
		typeof request.body === 'object'
			? JSON.stringify({ context, ...request.body, idempotency_key, correlation_id })
			: request.body;
	return {
		...(routing.options as IHttpRequestOptions),
		method: request.method,
		url: joinUrl(run.credential.baseUrl, request.path),
		// As n8n does for a declared base URL: a credential's list of domains is meant for other nodes.
		allowedDomains: routing.options.allowedDomains && new URL(run.credential.baseUrl).hostname,
		qs: undefined,
		body,
		timeout: options.timeoutSeconds * 1000,
		headers: {
			...routing.options.headers,
			...(body !== undefined && { 'Content-Type': 'application/json' }),
			'Idempotency-Key': headerSafe(idempotency_key),
			'X-Correlation-ID': headerSafe(correlation_id),
			...(context &&
				request.endpoint === MCP_ENDPOINT && { [CONTEXT_HEADER]: contextHeader(context) }),
		},
	};
}

/** The node's only way to n8n's log, so that no key, header, query or body can get there. */
function requestLog(
	logger: Logger,
	limit: LogLevel | undefined,
	{ method, path }: PlannedRequest,
	{ subject }: Identity,
): (level: LogLevel, attempt: number, status?: string | number) => void {
	return (level, attempt, status) => {
		if (LEVELS.indexOf(level) > LEVELS.indexOf(limit ?? 'warn')) return;
		const correlation = headerSafe(subject.correlation_id);
		const endpoint = path.split('?')[0];
		logger[level](
			`Hermes ${method} ${endpoint} attempt=${attempt} status=${status} correlation_id=${correlation}`,
		);
	};
}

/** Sends one request, with retries where they are safe. */
export async function send(
	context: IExecutePaginationFunctions,
	routing: Routing,
	request: PlannedRequest,
	identity: Identity,
): Promise<Attempt> {
	const { run, options } = planOf(routing.options as IHttpRequestOptions);
	const unusable = checkCredential(run.credential);
	if (unusable) return { outcome: refusalOutcome(unusable) };
	const isRepeatable =
		request.isRepeatable ||
		!['POST', 'PATCH'].includes(request.method) ||
		identity.suppliedKey !== '';
	const attempts = isRepeatable ? 1 + options.retryCount : 1;
	const log = requestLog(context.logger, options.logLevel, request, identity);
	let isInDoubt = false;
	for (let attempt = 1; ; attempt++) {
		log('debug', attempt, 'sending');
		const answer: Attempt = await context
			.makeRoutingRequest({ ...routing, options: httpOptions(routing, request, identity) })
			.then(([item]) => item.json as Answer, networkFailure);
		const { reply, outcome } = answer;
		const isFinal = reply && (!isRetryable(reply) || outcome.status === 'unknown');
		// Only the API's own account of the action settles whether an unanswered attempt ran.
		const isAccount =
			reply && reply.statusCode < 300 && (!outcome.error || isHermesResult(reply.body));
		if (isAccount) isInDoubt = false;
		else isInDoubt ||= reply ? leavesInDoubt(reply) : answer.mayHaveArrived === true;
		const mayRetry = !isFinal && attempt < attempts && !context.getExecutionCancelSignal()?.aborted;
		const delay = mayRetry
			? retryDelayMs(attempt, answer.retryAfter ?? '', Date.now(), Math.random())
			: undefined;

		log(
			delay !== undefined ? 'warn' : isFinal ? 'info' : 'error',
			attempt,
			reply?.statusCode ?? outcome.error?.code,
		);
		if (delay === undefined) {
			const isUnknown = isInDoubt && mayCarryOut(request.endpoint);
			return isUnknown ? { ...answer, outcome: { ...outcome, status: 'unknown' } } : answer;
		}
		await sleep(delay);
	}
}
