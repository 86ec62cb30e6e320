import type { IDataObject, IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { Webhook } from 'standardwebhooks';
import { isObject, textOf, type JsonObject } from '../../core/json';
import { checkVersion } from '../version';
import { memoryOf } from './memory';
import { whyItMaySleep } from './sleepers';
import { performsActions } from './subscription';

// The gateway repeats only its latest message. The others guard against a replay.
const REMEMBERED_IDS = 100;

// By subscription. Static data alone is not enough: a quick repeat can find it without the last id.
const latestIds = new Map<string | undefined, string[]>();

/** The request's body, if the API signed these very bytes within the last five minutes. */
function verifiedBody(n8n: IWebhookFunctions): JsonObject | undefined {
	const { subscription } = memoryOf(n8n);
	if (!subscription) return undefined;
	const headers = n8n.getHeaderData() as Record<string, string>;
	try {
		const text = n8n.getRequestObject().rawBody.toString();
		const body = new Webhook(subscription.secret).verify(text, headers);
		return isObject(body) ? body : undefined;
	} catch {
		return undefined;
	}
}

function ignore(n8n: IWebhookFunctions, status: number, message: string): IWebhookResponseData {
	n8n.getResponseObject().status(status).json({ message });
	return { noWebhookResponse: true };
}

export function receive(n8n: IWebhookFunctions): IWebhookResponseData {
	const event = verifiedBody(n8n);
	// No success, so a true event that came before n8n had saved the secret is sent again.
	if (!event) return ignore(n8n, 401, 'The signature is missing, wrong or too old.');
	const isAction = performsActions(n8n);
	const refusal = checkVersion(n8n.getNode())?.message ?? (isAction && whyItMaySleep(n8n));
	if (refusal) return ignore(n8n, 422, refusal);
	const id = textOf(n8n.getHeaderData()['webhook-id']);
	const memory = memoryOf(n8n);
	const key = memory.subscription?.id;
	const recentIds = [...new Set([...(memory.recentIds ?? []), ...(latestIds.get(key) ?? [])])];
	if (recentIds.includes(id)) return ignore(n8n, isAction ? 409 : 200, 'Already received.');
	const withThisId = [...recentIds, id].slice(-REMEMBERED_IDS);
	memory.recentIds = withThisId;
	const response = n8n.getResponseObject();
	// An action counts at once. An event counts only once n8n has accepted it, or the retry of a
	// failed start would be ignored.
	if (isAction) latestIds.set(key, withThisId);
	else response.once('finish', () => response.statusCode < 300 && latestIds.set(key, withThisId));
	return { workflowData: [[{ json: { id, ...event } as IDataObject }]] };
}
