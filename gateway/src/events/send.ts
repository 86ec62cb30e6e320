import type { Json } from '../../../core/json';
import type { Gateway } from '../gateway';
import { callHttp, isOk } from '../services/http';
import { first } from '../store/database';
import { callbackRefusal } from './callbacks';
import { isNudge, type Message } from './outbox';
import { signedHeaders } from './sign';
import { LIVE_SUBSCRIPTIONS, type Subscription } from './subscriptions';

export const SEND_TIMEOUT_MS = 15_000;

// Until its database is ready, n8n answers every request with this text and HTTP 200.
export const N8N_STARTING = 'n8n is starting up. Please wait';

/** One attempt. Gives the reason if the message did not arrive, in words that are safe to log. */
export async function send(gateway: Gateway, message: Message): Promise<string | undefined> {
	const { id, queue, url } = message;
	const refusal = callbackRefusal(gateway, url);
	if (refusal) return refusal.message;
	const body = JSON.parse(message.body) as Json;
	let headers = {};
	if (!isNudge(message)) {
		const text = `${LIVE_SUBSCRIPTIONS} AND id = ?`;
		const subscription = await first<Subscription>(gateway.db, text, queue);
		if (!subscription) return 'The subscriber has no valid key.';
		headers = signedHeaders(subscription.secret, id, body);
	}
	const answer = await callHttp({ method: 'POST', url, headers, body, timeoutMs: SEND_TIMEOUT_MS });
	if (!isOk(answer)) return answer.status ? `HTTP ${answer.status}` : answer.cause;
	return answer.body === N8N_STARTING ? N8N_STARTING : undefined;
}
