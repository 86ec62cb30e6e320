import type {
	IHookFunctions,
	IHttpRequestMethods,
	ILoadOptionsFunctions,
	IN8nHttpFullResponse,
	IWebhookFunctions,
} from 'n8n-workflow';
import { readCredential, type HermesCredential } from '../core/credential';
import type { Json } from '../core/json';
import { redactor } from '../core/redact';
import type { HttpReply } from '../core/response';
import { joinUrl } from '../core/url';
import { isSsrfRefusal, SSRF_REFUSAL, type InExecution } from './n8nInternals';

/** One call from where n8n's routing is not at hand. The status is 0 if no answer came, and `refusal` says if n8n forbade the call. */
export async function callApi(
	n8n: IHookFunctions | IWebhookFunctions | ILoadOptionsFunctions | InExecution,
	method: IHttpRequestMethods,
	path: string,
	body?: object,
	known?: HermesCredential,
): Promise<HttpReply & { refusal?: string }> {
	const data = known ?? readCredential(await n8n.getCredentials('hermesApi'));
	const { baseUrl, apiKey, timeoutSeconds } = data;
	// Passed along, or n8n would read and decrypt the credential again, which takes longer than the call.
	const credentialsDecrypted = { id: '', name: '', type: 'hermesApi', data };
	const request = {
		method,
		url: joinUrl(baseUrl, path),
		body,
		timeout: timeoutSeconds * 1000,
		returnFullResponse: true,
		ignoreHttpStatusErrors: true,
	};
	return await n8n.helpers.httpRequestWithAuthentication
		.call(n8n, 'hermesApi', request, { credentialsDecrypted })
		.then(
			(reply: IN8nHttpFullResponse) => ({
				statusCode: reply.statusCode,
				body: redactor([apiKey])(reply.body as Json),
			}),
			// The client's error holds the request, and with it the API key.
			(error: unknown) => ({
				statusCode: 0,
				body: undefined,
				refusal: isSsrfRefusal(error) ? SSRF_REFUSAL : undefined,
			}),
		);
}
