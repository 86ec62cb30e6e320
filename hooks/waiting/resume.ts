import pLimit from 'p-limit';
import {
	NodeOperationError,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { fieldsOf, isObject, textOf } from '../../core/json';
import { normalizeResponse, type HttpReply } from '../../core/response';
import { buildResult, refusalOutcome, type Outcome } from '../../core/result';
import { callApi } from '../callApi';
import { runAgainOnWaking, wokenSleeperOf, type Finished } from '../n8nInternals';
import { checkVersion } from '../version';

const CALLS_AT_ONCE = 8;
// Should a later n8n pass the input through after all, it must not look like a success.
const NO_OUTCOME = { success: false, status: 'unknown', approved: false };

function outcomeIn({ statusCode, body }: HttpReply): Outcome | undefined {
	if (isObject(body) && statusCode === 200 && body.outcome) {
		return normalizeResponse({ statusCode, body: body.outcome }, ENDPOINTS.execute);
	}
	if (!isObject(body) || statusCode !== 404) return undefined;
	const message = 'The API no longer has the record that this action was waiting for.';
	return { status: 'unknown', error: { code: 'HERMES_API_ERROR', message, details: {} } };
}

/** Where the editor's link on a waiting node leads. The inbox asks the visitor to sign in. */
export function showRequest(n8n: IWebhookFunctions, requests: unknown[]): IWebhookResponseData {
	const address = requests
		.map(fieldsOf)
		.map((one) => textOf(one.batch_url ?? one.review_url))
		.find((url) => /^https?:/.test(url));
	const response = n8n.getResponseObject();
	if (address) response.redirect(address);
	else
		response.status(404).json({ message: 'This execution waits for something that has no page.' });
	return { noWebhookResponse: true };
}

/** A 503 makes the gateway call again. After a 202 it calls when the rest is decided. */
export function stayAsleep(n8n: IWebhookFunctions, status: number): IWebhookResponseData {
	n8n.getResponseObject().status(status).json({ waiting: true });
	return { noWebhookResponse: true };
}

/** Anyone may be calling, so the call is only a nudge: every outcome is fetched from the API. */
export async function resume(n8n: IWebhookFunctions): Promise<IWebhookResponseData> {
	const sleeper = wokenSleeperOf(n8n);
	if (!sleeper?.hermes) {
		throw new NodeOperationError(n8n.getNode(), 'This version of n8n cannot resume a Hermes node');
	}
	if (n8n.getRequestObject().method === 'GET')
		return showRequest(
			n8n,
			sleeper.hermes.results.flat().map((slot) => slot?.awaits && slot.result.result),
		);
	const limit = pLimit(CALLS_AT_ONCE);
	// The HTTP status that keeps the execution asleep, once a record turns out to be open.
	let stillWaiting = 0;
	const tooOld = checkVersion(n8n.getNode());
	const settle = async (slot: Finished): Promise<void> => {
		// The gateway may have run what an old node asked for, so that node's result is no `failed`.
		if (tooOld)
			slot.result = buildResult(slot.result, refusalOutcome(tooOld, 'unknown'), new Date());
		if (tooOld || stillWaiting) return;
		const reply = await callApi(n8n, 'GET', slot.awaits ?? '');
		const outcome = outcomeIn(reply);
		if (!outcome) stillWaiting = Math.max(stillWaiting, reply.statusCode === 200 ? 202 : 503);
		else
			Object.assign(slot, {
				result: buildResult(
					slot.result,
					{ ...outcome, replayed: slot.result.replayed },
					new Date(),
				),
				rawResponse: reply.body,
			});
	};
	const open = sleeper.hermes.results.flat().filter((slot) => slot?.awaits);
	await Promise.all(open.map(async (slot) => await limit(settle, slot)));
	if (stillWaiting) return stayAsleep(n8n, stillWaiting);
	// n8n would now skip the node and pair output n to input n, which is wrong for a list and
	// bypasses On Error. So the node runs once more, only to give out the results.
	sleeper.hermes.isSettled = true;
	runAgainOnWaking(sleeper);
	const input = (sleeper.data.main[0] ?? []).map((item) => ({
		...item,
		json: { ...item.json, ...NO_OUTCOME },
	}));
	return { workflowData: [input], webhookResponse: { waiting: false } };
}
