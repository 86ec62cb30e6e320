import { sleep, type IHttpRequestOptions } from 'n8n-workflow';
import { headerSafe, mayCarryOut } from '../../core/api';
import type { HermesCredential } from '../../core/credential';
import { HermesError } from '../../core/error';
import { isHermesResult, refusalOutcome } from '../../core/result';
import { isRetryable, leavesInDoubt, neverArrived, retryDelayMs } from '../../core/retry';
import { checkBaseUrl, joinUrl } from '../../core/url';
import type { Answer, ApiRequest, Ids } from '../job';
import { isSsrfRefusal, SSRF_REFUSAL, wasConnecting, type RequestError } from '../n8nInternals';
import type { LogLevel } from '../options';
import type { Item } from '../run';

/** Makes one HTTP call, and throws if no reply comes. */
export type Transport = (options: IHttpRequestOptions) => Promise<Answer>;

type Attempt = Answer & { mayHaveArrived?: boolean; isRefused?: boolean };

const LEVELS: LogLevel[] = ['error', 'warn', 'info', 'debug'];

function checkCredential({ baseUrl, allowHttp }: HermesCredential): HermesError | undefined {
	if (baseUrl) return checkBaseUrl(baseUrl, allowHttp);
	return new HermesError('AUTHENTICATION_FAILED', 'The node has no Hermes API credential.');
}

function httpOptions(
	{ declared, run, options }: Item,
	request: ApiRequest,
	ids: Ids,
): IHttpRequestOptions {
	// Always text: the HTTP client drops keys such as `constructor` when it copies an object.
	const body =
		typeof request.body === 'object' ? JSON.stringify({ ...request.body, ...ids }) : request.body;
	return {
		...declared,
		method: request.method,
		url: joinUrl(run.credential.baseUrl, request.path),
		// As n8n does for a declared base URL: a credential's list of domains is meant for other nodes.
		allowedDomains: declared.allowedDomains && new URL(run.credential.baseUrl).hostname,
		qs: undefined,
		body,
		timeout: options.timeoutSeconds * 1000,
		headers: {
			...declared.headers,
			...request.headers,
			...(body !== undefined && { 'Content-Type': 'application/json' }),
			'Idempotency-Key': headerSafe(ids.idempotency_key),
			'X-Correlation-ID': headerSafe(ids.correlation_id),
		},
	};
}

/** Only the code is kept: the client's error holds the request, and with it the API key. */
function networkFailure(error: RequestError): Attempt {
	if (isSsrfRefusal(error))
		return {
			outcome: refusalOutcome(new HermesError('INVALID_ENDPOINT', SSRF_REFUSAL)),
			isRefused: true,
		};
	const cause = String(error.cause?.code ?? error.httpCode ?? 'unknown');
	const fault = /ECONNABORTED|ETIMEDOUT/.test(cause)
		? new HermesError('TIMEOUT', 'The API did not answer in time.', { cause })
		: new HermesError('NETWORK_ERROR', `The connection to the API failed (${cause}).`, { cause });
	const mayHaveArrived = !neverArrived(cause, wasConnecting(error));
	return { outcome: refusalOutcome(fault), mayHaveArrived };
}

/** The node's only way to n8n's log, so that no key, header, query or body can get there. */
function requestLog(
	{ n8n, options }: Item,
	{ method, path }: ApiRequest,
	{ correlation_id }: Ids,
): (level: LogLevel, attempt: number, status?: string | number) => void {
	return (level, attempt, status) => {
		if (LEVELS.indexOf(level) > LEVELS.indexOf(options.logLevel ?? 'warn')) return;
		const endpoint = path.split('?')[0];
		n8n.logger[level](
			`Hermes ${method} ${endpoint} attempt=${attempt} status=${status} correlation_id=${headerSafe(correlation_id)}`,
		);
	};
}

/** Sends one request, with retries where they are safe. */
export async function sendRequest(
	item: Item,
	transport: Transport,
	request: ApiRequest,
	ids: Ids,
): Promise<Answer> {
	const unusable = checkCredential(item.run.credential);
	if (unusable) return { outcome: refusalOutcome(unusable) };
	const isRepeatable = request.isRepeatable || !['POST', 'PATCH'].includes(request.method);
	const attempts = isRepeatable ? 1 + item.options.retryCount : 1;
	const log = requestLog(item, request, ids);
	let isInDoubt = false;
	for (let attempt = 1; ; attempt++) {
		log('debug', attempt, 'sending');
		const answer: Attempt = await transport(httpOptions(item, request, ids)).catch(networkFailure);
		const { reply, outcome } = answer;
		const isFinal = reply && (!isRetryable(reply) || outcome.status === 'unknown');
		// Only the API's own account of the action settles whether an unanswered attempt ran.
		const isAccount =
			reply && reply.statusCode < 300 && (!outcome.error || isHermesResult(reply.body));
		if (isAccount) isInDoubt = false;
		else isInDoubt ||= reply ? leavesInDoubt(reply) : answer.mayHaveArrived === true;
		const mayRetry =
			!isFinal &&
			!answer.isRefused &&
			attempt < attempts &&
			!item.n8n.getExecutionCancelSignal()?.aborted;
		const delay = mayRetry
			? retryDelayMs(attempt, reply?.retryAfter ?? '', Date.now(), Math.random())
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
