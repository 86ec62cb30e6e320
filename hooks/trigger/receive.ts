import type { IDataObject, IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { isObject, textOf, type JsonObject } from '../../core/json';
import { memoryOf } from './memory';
import { whyItMaySleep } from './sleepers';
import { performsActions } from './subscription';
import { Webhook } from 'standardwebhooks';

// The gateway repeats only its latest message. The others guard against a replay.
const REMEMBERED_IDS = 100;

// By subscription. Static data alone is not enough: a quick repeat can find it without the last id.
const latestIds = new Map<string | undefined, string[]>();

/** The request's body, if the API signed these very bytes within the last five minutes. */
function verifiedBody(context: IWebhookFunctions): JsonObject | undefined {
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

function ignore(context: IWebhookFunctions, status: number, message: string): IWebhookResponseData {
	context.getResponseObject().status(status).json({ message });
	return { noWebhookResponse: true };
}

export function receive(context: IWebhookFunctions): IWebhookResponseData {
	const event = verifiedBody(context);
	// No success, so a true event that came before n8n had saved the secret is sent again.
	if (!event) return ignore(context, 401, 'The signature is missing, wrong or too old.');
	const isAction = performsActions(context);
	const refusal = isAction && whyItMaySleep(context);
	if (refusal) return ignore(context, 422, refusal);
	const id = textOf(context.getHeaderData()['webhook-id']);
	const memory = memoryOf(context);
	const key = memory.subscription?.id;
	const recentIds = [...new Set([...(memory.recentIds ?? []), ...(latestIds.get(key) ?? [])])];
	if (recentIds.includes(id)) return ignore(context, isAction ? 409 : 200, 'Already received.');
	const withThisId = [...recentIds, id].slice(-REMEMBERED_IDS);
	memory.recentIds = withThisId;
	const response = context.getResponseObject();
	// An action counts at once. An event counts only once n8n has accepted it, or the retry of a
	// failed start would be ignored.
	if (isAction) latestIds.set(key, withThisId);
	else response.once('finish', () => response.statusCode < 300 && latestIds.set(key, withThisId));
	return { workflowData: [[{ json: { id, ...event } as IDataObject }]] };
}
