import { NodeOperationError, type IHookFunctions, type IWebhookFunctions } from 'n8n-workflow';
import { CLAIMS_ENDPOINT, SUBSCRIPTIONS_ENDPOINT } from '../../core/events';
import { fieldsOf, isObject, sha256, textOf, type JsonObject } from '../../core/json';
import { parseList } from '../../core/patterns';
import { callApi } from '../callApi';
import { claimDetails } from './claim';
import { memoryOf, type Memory } from './memory';

const NO_TEST_RUN =
	'A test run receives no actions, since it would take real ones. Publish the workflow, or set mock data on this node.';

export function performsActions(context: IHookFunctions | IWebhookFunctions): boolean {
	return context.getNodeParameter('mode', 'events') === 'actions';
}

async function wanted(context: IHookFunctions): Promise<JsonObject> {
	const url = context.getNodeWebhookUrl('default');
	if (performsActions(context)) {
		const details = context.getNode().typeVersion < 2 ? {} : await claimDetails(context);
		return { url, routes: parseList(context.getNodeParameter('routes') as string), ...details };
	}
	const routes = parseList(context.getNodeParameter('eventRoutes', '') as string);
	return {
		url,
		events: context.getNodeParameter('events') as string[],
		...(routes.length > 0 && { routes }),
	};
}

/** A copy of a workflow can carry the original's subscription, which it must leave alone. */
function ownSubscription(context: IHookFunctions): Memory['subscription'] {
	const { subscription } = memoryOf(context);
	return subscription?.workflowId === context.getWorkflow().id ? subscription : undefined;
}

function endpointOf(isClaim: boolean | undefined): string {
	return isClaim ? CLAIMS_ENDPOINT : SUBSCRIPTIONS_ENDPOINT;
}

function pathOf({ id, isClaim }: NonNullable<Memory['subscription']>): string {
	return `${endpointOf(isClaim)}/${encodeURIComponent(id)}`;
}

function whyRefused(statusCode: number, { error }: JsonObject, isClaim: boolean): string {
	if (statusCode === 0)
		return 'The Hermes API could not be reached. Check Base URL and Allow HTTP in the credential.';
	if (statusCode < 300 || [404, 405, 501].includes(statusCode)) {
		return `This Hermes API does not offer ${isClaim ? 'actions to perform' : 'events'} (POST ${endpointOf(isClaim)}). Check the Base URL, or use the Hermes gateway.`;
	}
	return (
		(isObject(error) && textOf(error.message)) || `The Hermes API answered HTTP ${statusCode}.`
	);
}

export async function isSubscribed(context: IHookFunctions): Promise<boolean> {
	const subscription = ownSubscription(context);
	if (subscription?.request !== JSON.stringify(await wanted(context))) return false;
	const { statusCode } = await callApi(context, 'GET', pathOf(subscription));
	// n8n may start before the gateway. If that failed the activation, n8n would unsubscribe,
	// and the waiting events would be lost.
	return statusCode === 200 || statusCode === 0 || statusCode >= 500;
}

export async function subscribe(context: IHookFunctions): Promise<void> {
	const isClaim = performsActions(context);
	if (isClaim && context.getMode() === 'manual')
		throw new NodeOperationError(context.getNode(), NO_TEST_RUN);
	const request = await wanted(context);
	const { statusCode, body } = await callApi(context, 'POST', endpointOf(isClaim), request);
	const answer = fieldsOf(body);
	const id = textOf(answer.id);
	const secret = textOf(answer.secret);
	if (statusCode >= 300 || !id || !secret) {
		throw new NodeOperationError(context.getNode(), whyRefused(statusCode, answer, isClaim));
	}
	// If n8n's address has changed, the earlier subscription points at nothing.
	if (ownSubscription(context)?.id !== id) await unsubscribe(context);
	const workflowId = context.getWorkflow().id;
	memoryOf(context).subscription = {
		id,
		secret,
		workflowId,
		isClaim,
		request: JSON.stringify(request),
	};
}

/** It may have been made with another key, which this one cannot act for. */
async function release(
	context: IHookFunctions,
	{ id, secret }: NonNullable<Memory['subscription']>,
): Promise<boolean> {
	const path = `${SUBSCRIPTIONS_ENDPOINT}/${encodeURIComponent(id)}/release`;
	return (await callApi(context, 'POST', path, { proof: sha256(secret) })).statusCode === 200;
}

/** n8n calls for this when a workflow is turned off or changed, not when n8n itself stops. */
export async function unsubscribe(context: IHookFunctions): Promise<boolean> {
	const subscription = ownSubscription(context);
	if (!subscription) return true;
	const { statusCode } = await callApi(context, 'DELETE', pathOf(subscription));
	const isReleased = [401, 403, 404].includes(statusCode) && (await release(context, subscription));
	const isGone = isReleased || [200, 204, 404].includes(statusCode);
	if (isGone) delete memoryOf(context).subscription;
	else context.logger.warn(`Hermes Trigger could not delete subscription ${subscription.id}.`);
	return isGone;
}
