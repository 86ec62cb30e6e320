import { EventEmitter } from 'node:events';
import { Agent, buildConnector, request } from 'undici';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import type { Json } from '../../../core/json';
import { checkValue, MAX_BYTES } from '../../../core/limits';
import { neverArrived } from '../../../core/retry';

export type HttpCall = {
	method: string;
	url: string;
	headers?: Record<string, string>;
	body?: Json;
	/** Sent in place of a JSON body. */
	form?: Record<string, string>;
	timeoutMs?: number;
	/** Allows a reply of 32 MiB, for a list with no paging. Above 1 MiB it is kept as text. */
	isLong?: boolean;
};

/** `status` is 0, with a `cause`, if no answer came. */
export type HttpAnswer = {
	status: number;
	body: Json;
	cause?: string;
	/** No answer came because the request never left. */
	wasNeverSent?: boolean;
	retryAfter?: string;
	/** An earlier try of the same call may have been carried out. */
	wasInDoubt?: boolean;
};

// Until its database is ready, n8n answers every request with this text and HTTP 200.
export const N8N_STARTING = 'n8n is starting up. Please wait';

const connector = buildConnector({});
/** The errors that came before a connection, with its TLS handshake, was ready for a request. */
const connectErrors = new WeakSet<object>();
const connect: buildConnector.connector = (options, callback) =>
	connector(options, (...ending) => {
		if (ending[0]) connectErrors.add(ending[0]);
		callback(...ending);
	});

// It follows no redirect.
const dispatcher = new Agent({ connect, maxResponseSize: MAX_BYTES });
const longDispatcher = new Agent({ connect, maxResponseSize: 32 * MAX_BYTES });

/** JSON that could not be stored as it is, such as very deep JSON, is kept as text. */
function readBody(text: string): Json {
	const parsed = parseJson(text, 'The reply');
	return parsed instanceof HermesError || checkValue(parsed) ? text : parsed;
}

/** Never throws. The reply is capped in size and time. */
export async function callHttp(call: HttpCall): Promise<HttpAnswer> {
	const [type, body] = call.form
		? ['application/x-www-form-urlencoded', String(new URLSearchParams(call.form))]
		: ['application/json', JSON.stringify(call.body) as string | undefined];
	let status = 0;
	// Much cheaper than an AbortSignal, whose timer also outlives the call.
	const signal = new EventEmitter();
	const timer = setTimeout(() => signal.emit('abort'), call.timeoutMs ?? 20_000);
	try {
		const response = await request(call.url, {
			dispatcher: call.isLong ? longDispatcher : dispatcher,
			method: call.method,
			headers: {
				accept: 'application/json',
				...(body && { 'content-type': type }),
				...call.headers,
			},
			body,
			signal,
		});
		status = response.statusCode;
		const retryAfter = response.headers['retry-after']?.toString();
		return { status, retryAfter, body: readBody(await response.body.text()) };
	} catch (error) {
		// Only the code: a message can quote the address or a header, and so a secret.
		const { code, name } = error as { code?: unknown; name: string };
		const cause = name === 'AbortError' ? 'TimeoutError' : typeof code === 'string' ? code : name;
		const wasNeverSent = !status && neverArrived(cause, connectErrors.has(error as object));
		return { status, body: null, cause, wasNeverSent };
	} finally {
		clearTimeout(timer);
	}
}

export function isOk({ status }: HttpAnswer): boolean {
	return status >= 200 && status < 300;
}

/** For an answer that is no success. Only a refusal or a request that never left did nothing. */
export function mayHaveActed({ status, wasNeverSent, wasInDoubt }: HttpAnswer): boolean {
	return wasInDoubt || !(status ? status >= 400 && status < 500 : wasNeverSent);
}
