import { Webhook } from 'standardwebhooks';
import type { Json } from '../../../core/json';

/** The Standard Webhooks headers for a body that `callHttp` sends. */
export function signedHeaders(secret: string, id: string, body: Json): Record<string, string> {
	const now = new Date();
	return {
		'webhook-id': id,
		'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
		'webhook-signature': new Webhook(secret).sign(id, now, JSON.stringify(body)),
	};
}
