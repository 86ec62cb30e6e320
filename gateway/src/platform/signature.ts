import { Webhook } from 'standardwebhooks';
import type { Json } from '../../../core/json';
import { currentDate } from './clock';

/** The Standard Webhooks headers for a body that `callHttp` sends. */
export function signedHeaders(secret: string, id: string, body: Json): Record<string, string> {
	const at = currentDate();
	return {
		'webhook-id': id,
		'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
		'webhook-signature': new Webhook(secret).sign(id, at, JSON.stringify(body)),
	};
}
