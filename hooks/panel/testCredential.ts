import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	INodeCredentialTestResult,
} from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { headersOf, readCredential, type HermesCredential } from '../../core/credential';
import { isObject } from '../../core/json';
import { normalizeResponse, type HttpReply } from '../../core/response';
import { isHermesResult } from '../../core/result';
import { checkBaseUrl, joinUrl } from '../../core/url';
import { isSsrfRefusal, SSRF_REFUSAL } from '../n8nInternals';

type Failure = { code?: string; message?: string; cause?: Failure };

const CHECK_ADDRESS =
	'Check the host and port in Base URL. The gateway listens on port 7700 unless it was told otherwise.';

function whyUnreached(error: Failure, baseUrl: string): string {
	if (isSsrfRefusal(error)) return SSRF_REFUSAL;
	const said = [error, error.cause, error.cause?.cause]
		.map((one) => `${one?.code} ${one?.message}`)
		.join(' ');
	const causes: Array<[RegExp, string]> = [
		[
			/EPROTO|wrong version number|packet length too long/,
			'This port does not speak HTTPS. Start Base URL with http:// or change its port.',
		],
		[
			/CERT|certificate/i,
			"n8n does not trust this server's certificate. Check the host name in Base URL, or have its certificate renewed or trusted.",
		],
		[/ENOTFOUND|EAI_AGAIN/, 'No host has this name. Check the host in Base URL.'],
		[
			/ECONNREFUSED/,
			`Nothing answers at this address. ${CHECK_ADDRESS} If n8n runs in a container, localhost is that container.`,
		],
		[/TIMEDOUT|ECONNABORTED|timeout/i, `No answer came in time. ${CHECK_ADDRESS}`],
		[
			/INVALID_CHAR|INVALID_HTTP_TOKEN/,
			'API Key or Header Name holds a character that cannot be sent. Paste it again.',
		],
	];
	const mayWantTls = baseUrl.startsWith('http:') ? ' The port may need https://.' : '';
	return (
		causes.find(([cause]) => cause.test(said))?.[1] ??
		`The connection failed. ${CHECK_ADDRESS}${mayWantTls}`
	);
}

function faultInAnswer(
	reply: HttpReply,
	{ baseUrl, environment, authType }: HermesCredential,
): string | undefined {
	const { statusCode } = reply;
	const { result, error } = normalizeResponse(reply, ENDPOINTS.capabilities);
	if (!error && isObject(result) && Array.isArray(result.services)) return undefined;
	if (/\/v1\/*$/i.test(baseUrl))
		return 'Take /v1 off the end of Base URL. The node adds it by itself.';
	if (error?.code === 'ENVIRONMENT_MISMATCH')
		return `This API Key is not for ${environment}. Change Environment, or use another key.`;
	if (statusCode === 401 || statusCode === 403) {
		const orElse = isHermesResult(reply.body)
			? ''
			: ' If the key is right, check Authentication, and that Base URL is the Hermes API.';
		return authType === 'none'
			? 'The API wants a key. Change Authentication, and fill in API Key.'
			: `The API does not accept this API Key. It may be mistyped or revoked.${orElse}`;
	}
	if (statusCode >= 300 && statusCode < 400)
		return 'This address redirects to another. Put the final address in Base URL.';
	if (statusCode === 429 || statusCode >= 500)
		return `The server answered HTTP ${statusCode}. Try again shortly, and check Base URL if it stays so.`;
	return `Something answers at this address, but it is not a Hermes API. ${CHECK_ADDRESS}`;
}

async function findFault(
	n8n: ICredentialTestFunctions,
	credential: HermesCredential,
): Promise<string | undefined> {
	const { baseUrl, allowHttp, timeoutSeconds } = credential;
	const refusal = checkBaseUrl(baseUrl, allowHttp);
	if (refusal) return refusal.message;
	const request = {
		uri: joinUrl(baseUrl, ENDPOINTS.capabilities),
		headers: headersOf(credential),
		json: true,
		simple: false,
		resolveWithFullResponse: true,
		followRedirect: false,
		timeout: timeoutSeconds * 1000,
	};
	return await n8n.helpers.request(request).then(
		(reply: HttpReply) => faultInAnswer(reply, credential),
		(error: Failure) => whyUnreached(error, baseUrl),
	);
}

/** Passes only on a Hermes API's capabilities. No word of the server's is shown, since it could echo the key. */
export async function testHermesApi(
	this: ICredentialTestFunctions,
	{ data = {} }: ICredentialsDecrypted,
): Promise<INodeCredentialTestResult> {
	const message = await findFault(this, readCredential(data));
	return message
		? { status: 'Error', message }
		: { status: 'OK', message: 'Connected to a Hermes API' };
}
