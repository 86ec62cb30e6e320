import pLimit from 'p-limit';
import {
	NodeOperationError,
	WAIT_INDEFINITELY,
	type IExecuteData,
	type IExecuteFunctions,
	type IExecuteSingleFunctions,
	type IWebhookFunctions,
	type IWebhookResponseData,
} from 'n8n-workflow';
import { ENDPOINTS } from '../../../core/api';
import { isObject } from '../../../core/json';
import { normalizeResponse, type HttpReply } from '../../../core/response';
import { buildResult, type Outcome } from '../../../core/result';
import { callApi } from './callApi';
import type { Finished } from './plan';

/** n8n saves a sleeping run's execute data, so the results wait there, by item. */
type Sleeper = IExecuteData & { hermes?: { results: Finished[][]; isSettled: boolean } };

/** A hook's context has this, although its type does not say so. */
type Waits = Pick<IExecuteFunctions, 'putExecutionToWait'>;

const CALLS_AT_ONCE = 8;
// Should a later n8n pass the input through after all, it must not look like a success.
const NO_OUTCOME = { success: false, status: 'unknown', approved: false };

export function resumeUrlOf(context: IExecuteSingleFunctions): string {
	return context.evaluateExpression('{{ $execution.resumeUrl }}', 0) as string;
}

/** Keeps an item's results, and has the execution sleep after this node if one is still open. */
export async function keepForResume(
	context: IExecuteSingleFunctions,
	results: Finished[],
): Promise<void> {
	const sleeper: Sleeper = context.getExecuteData();
	sleeper.hermes ??= { results: [], isSettled: false };
	sleeper.hermes.results[context.getItemIndex()] = results;
	if (!results.some(({ awaits }) => awaits)) return;
	// With no time limit, because when one ends n8n passes the agent's input on as our output.
	await (context as IExecuteSingleFunctions & Waits).putExecutionToWait(WAIT_INDEFINITELY);
}

/** The item's final results, if this run of the node follows a wait. */
export function resumedResults(context: IExecuteSingleFunctions): Finished[] | undefined {
	const { hermes }: Sleeper = context.getExecuteData();
	return hermes?.isSettled ? (hermes.results[context.getItemIndex()] ?? []) : undefined;
}

function outcomeIn({ statusCode, body }: HttpReply): Outcome | undefined {
	if (isObject(body) && statusCode === 200 && body.outcome) {
		return normalizeResponse({ statusCode, body: body.outcome }, ENDPOINTS.execute);
	}
	if (!isObject(body) || statusCode !== 404) return undefined;
	const message = 'The API no longer has the record that this action was waiting for.';
	return { status: 'unknown', error: { code: 'HERMES_API_ERROR', message, details: {} } };
}

/** Anyone may be calling, so the call is only a nudge: every outcome is fetched from the API. */
export async function resume(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	const sleeper = (context as IWebhookFunctions & { executeData?: Sleeper }).executeData;
	if (!sleeper?.hermes) {
		throw new NodeOperationError(
			context.getNode(),
			'This version of n8n cannot resume a Hermes node',
		);
	}
	const limit = pLimit(CALLS_AT_ONCE);
	let refusal = 0;
	const settle = async (slot: Finished): Promise<void> => {
		if (refusal) return;
		const reply = await callApi(context, 'GET', slot.awaits ?? '');
		const outcome = outcomeIn(reply);
		// A 503 makes the gateway call again; after a 202 it calls when the rest is decided.
		if (!outcome) refusal = Math.max(refusal, reply.statusCode === 200 ? 202 : 503);
		else
			Object.assign(slot, {
				result: buildResult(slot.result, outcome, new Date()),
				rawResponse: reply.body,
			});
	};
	const open = sleeper.hermes.results.flat().filter((slot) => slot?.awaits);
	await Promise.all(open.map(async (slot) => await limit(settle, slot)));
	if (refusal) {
		context.getResponseObject().status(refusal).json({ waiting: true });
		return { noWebhookResponse: true };
	}
	// n8n would now skip the node and pair output n to input n, which is wrong for a list and
	// bypasses On Error. So the node runs once more, only to give out the results.
	sleeper.hermes.isSettled = true;
	sleeper.node.disabled = false;
	const input = (sleeper.data.main[0] ?? []).map((item) => ({
		...item,
		json: { ...item.json, ...NO_OUTCOME },
	}));
	return { workflowData: [input], webhookResponse: { waiting: false } };
}
