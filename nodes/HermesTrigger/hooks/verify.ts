import type { IWebhookFunctions } from 'n8n-workflow';
import { Webhook } from 'standardwebhooks';
import { isObject, type JsonObject } from '../../../core/json';
import { memoryOf } from './memory';

/** The request's body, if the API signed these very bytes within the last five minutes. */
export function verifiedBody(context: IWebhookFunctions): JsonObject | undefined {
	const { subscription } = memoryOf(context);
	if (!subscription) return undefined;
	const headers = context.getHeaderData() as Record<string, string>;
	try {
		const text = context.getRequestObject().rawBody.toString();
		const body = new Webhook(subscription.secret).verify(text, headers);
		return isObject(body) ? body : undefined;
	} catch {
		return undefined;
	}
}
