import type { Dispatcher } from 'undici';
import type { Json } from '../../../core/json';
import { MAX_BYTES } from '../../../core/limits';
import { startsAsJson } from '../../../core/refusal';
import { neverArrived } from '../../../core/retry';
import { isJson, readBody, type Head } from './httpBody';
import { USER_AGENT, viaProxyUnlessLoopback } from './network';

export type HttpCall = {
	method: string;
	url: string;
	headers?: Record<string, string>;
	body?: Json;
	/** The body as JSON text, which can hold a longer number than `body` can. */
	json?: string;
	/** Sent in place of a JSON body. A list repeats its name. */
	form?: Record<string, string | string[]>;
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
	/** It claims to be JSON, and is broken, cut off or not fit to be stored. */
	isUnreadable?: boolean;
	retryAfter?: string;
	/** Those of `TOLD_HEADERS` that it has, if any. */
	headers?: Record<string, string>;
	/** The server says that this is its stored answer to the first call with this idempotency key. */
	isReplay?: boolean;
	/** It was turned away for coming too fast. Some providers do not say that with a 429. */
	isThrottled?: boolean;
	/** An earlier try of the same call may have been carried out. */
	wasInDoubt?: boolean;
};

// Until its database is ready, n8n answers every request with this text and HTTP 200.
export const N8N_STARTING = 'n8n is starting up. Please wait';

/** They name a new record, its version or the next page. Any other could be a cookie or a token. */
const TOLD_HEADERS = [
	'location',
	'operation-location',
	'etag',
	'link',
	'content-range',
	'x-next-page',
	'x-total-count',
];

function readHead(head: Head): Pick<HttpAnswer, 'retryAfter' | 'headers' | 'isReplay'> {
	const told = TOLD_HEADERS.filter((name) => head[name]).map((name) => [name, String(head[name])]);
	return {
		retryAfter: head['retry-after']?.toString(),
		headers: told.length > 0 ? Object.fromEntries(told) : undefined,
		isReplay: /^true$/i.test(String(head['idempotent-replayed'])) || undefined,
	};
}

/** Gives only the error's code: its message can quote the address or a header, and so a secret. */
function causeOf(error: unknown): string {
	const { code, name } = error as { code?: unknown; name: string };
	return typeof code === 'string' ? code : name;
}

function requestOf(call: HttpCall, { origin, pathname, search }: URL): Dispatcher.DispatchOptions {
	const fields = Object.entries(call.form ?? {}).flatMap(([name, texts]) =>
		[texts].flat().map((text): [string, string] => [name, text]),
	);
	const [type, body] = call.form
		? ['application/x-www-form-urlencoded', String(new URLSearchParams(fields))]
		: ['application/json', call.json ?? (JSON.stringify(call.body) as string | undefined)];
	const headers = {
		accept: 'application/json',
		'user-agent': USER_AGENT,
		...(body !== undefined && { 'content-type': type }),
		...call.headers,
	};
	return { origin, path: pathname + search, method: call.method, headers, body };
}

/** Never throws, and follows no redirect. The reply is capped in size and time. */
export function callHttp(
	call: HttpCall,
	dispatcherFor = viaProxyUnlessLoopback,
): Promise<HttpAnswer> {
	const mostBytes = call.isLong ? 32 * MAX_BYTES : MAX_BYTES;
	const chunks: Buffer[] = [];
	let [status, size, isOver] = [0, 0, false];
	let head: Head = {};
	/** Set once a connection is ready, just before the request is written to it. */
	let exchange: Dispatcher.DispatchController | undefined;

	return new Promise((resolve) => {
		const timer = setTimeout(() => fail('TimeoutError'), call.timeoutMs ?? 20_000);
		function fail(cause: string): void {
			if (isOver) return;
			isOver = true;
			clearTimeout(timer);
			resolve({
				status,
				...readHead(head),
				body: null,
				cause,
				isUnreadable: isJson(head) || startsAsJson(chunks[0]?.toString() ?? ''),
				wasNeverSent: !status && neverArrived(cause, !exchange),
			});
			exchange?.abort(new Error(cause));
		}
		const handler: Dispatcher.DispatchHandler = {
			onRequestStart(controller) {
				exchange = controller;
				if (isOver) controller.abort(new Error('Too late'));
			},
			onResponseStart(_, statusCode, headers) {
				if (statusCode >= 200) [status, head] = [statusCode, headers];
			},
			onResponseData(_, chunk) {
				size += chunk.length;
				if (size > mostBytes) fail('UND_ERR_RES_EXCEEDED_MAX_SIZE');
				else chunks.push(chunk);
			},
			onResponseEnd() {
				try {
					const read = readBody(Buffer.concat(chunks), head, mostBytes);
					clearTimeout(timer);
					resolve({ status, ...readHead(head), ...read });
				} catch (error) {
					exchange = undefined;
					fail(causeOf(error));
				}
			},
			onResponseError: (_, error) => fail(causeOf(error)),
		};
		try {
			const url = new URL(call.url);
			dispatcherFor(url).dispatch(requestOf(call, url), handler);
		} catch (error) {
			fail(causeOf(error));
		}
	});
}

export function isOk({ status }: HttpAnswer): boolean {
	return status >= 200 && status < 300;
}

/** Whether a failed call may have had an effect. Only a refusal, or a request that never left, had none. */
export function mayHaveActed({ status, wasNeverSent, wasInDoubt }: HttpAnswer): boolean {
	return wasInDoubt || !(status ? status >= 400 && status < 500 : wasNeverSent);
}
