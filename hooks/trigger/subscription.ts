import { NodeOperationError, type IHookFunctions, type IWebhookFunctions } from 'n8n-workflow';
import { CLAIMS_ENDPOINT, SUBSCRIPTIONS_ENDPOINT } from '../../core/events';
import { fieldsOf, sha256, textOf, type JsonObject } from '../../core/json';
import { parseList } from '../../core/patterns';
import { callApi } from '../callApi';
import { checkVersion } from '../version';
import { claimDetails } from './claim';
import { memoryOf, type Memory } from './memory';

const NO_TEST_RUN =
	'A test run receives no actions, since it would take real ones. Publish the workflow, or set mock data on this node.';

export function performsActions(n8n: IHookFunctions | IWebhookFunctions): boolean {
	return n8n.getNodeParameter('mode', 'events') === 'actions';
}

function wanted(n8n: IHookFunctions): JsonObject {
	const tooOld = checkVersion(n8n.getNode());
	if (tooOld) throw new NodeOperationError(n8n.getNode(), tooOld.message);
	const url = n8n.getNodeWebhookUrl('default');
	if (performsActions(n8n)) {
		const details = claimDetails(n8n);
		return { url, routes: parseList(n8n.getNodeParameter('routes') as string), ...details };
	}
	const routes = parseList(n8n.getNodeParameter('eventRoutes', '') as string);
	return {
		url,
		events: n8n.getNodeParameter('events') as string[],
		...(routes.length > 0 && { routes }),
	};
}

/** A copy of a workflow can carry the original's subscription, which it must leave alone. */
function ownSubscription(n8n: IHookFunctions): Memory['subscription'] {
	const { subscription } = memoryOf(n8n);
	return subscription?.workflowId === n8n.getWorkflow().id ? subscription : undefined;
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
	return textOf(fieldsOf(error).message) || `The Hermes API answered HTTP ${statusCode}.`;
}

export async function isSubscribed(n8n: IHookFunctions): Promise<boolean> {
	const subscription = ownSubscription(n8n);
	if (subscription?.request !== JSON.stringify(wanted(n8n))) return false;
	const { statusCode, body } = await callApi(n8n, 'GET', pathOf(subscription));
	if (fieldsOf(body).ends_at) return false;
	// n8n may start before the gateway. If that failed the activation, n8n would unsubscribe,
	// and the waiting events would be lost.
	return statusCode === 200 || statusCode === 0 || statusCode >= 500;
}

export async function subscribe(n8n: IHookFunctions): Promise<void> {
	const isClaim = performsActions(n8n);
	if (isClaim && n8n.getMode() === 'manual')
		throw new NodeOperationError(n8n.getNode(), NO_TEST_RUN);
	const request = wanted(n8n);
	const { statusCode, body, refusal } = await callApi(n8n, 'POST', endpointOf(isClaim), request);
	const answer = fieldsOf(body);
	const id = textOf(answer.id);
	const secret = textOf(answer.secret);
	if (statusCode >= 300 || !id || !secret) {
		throw new NodeOperationError(n8n.getNode(), refusal ?? whyRefused(statusCode, answer, isClaim));
	}
	// If n8n's address has changed, the earlier subscription points at nothing.
	if (ownSubscription(n8n)?.id !== id) await unsubscribe(n8n);
	const workflowId = n8n.getWorkflow().id;
	memoryOf(n8n).subscription = {
		id,
		secret,
		workflowId,
		isClaim,
		isTest: n8n.getMode() === 'manual',
		request: JSON.stringify(request),
	};
}

/** Ends a subscription that another key made, by showing that the node has its secret. */
async function release(
	n8n: IHookFunctions,
	{ id, secret }: NonNullable<Memory['subscription']>,
): Promise<boolean> {
	const path = `${SUBSCRIPTIONS_ENDPOINT}/${encodeURIComponent(id)}/release`;
	return (await callApi(n8n, 'POST', path, { proof: sha256(secret) })).statusCode === 200;
}

/** n8n calls for this when a workflow is turned off or changed, not when n8n itself stops. */
export async function unsubscribe(n8n: IHookFunctions): Promise<boolean> {
	const subscription = ownSubscription(n8n);
	if (!subscription) return true;
	// n8n does not say whether it will publish again, so the API goes on collecting events for a while.
	const query = subscription.isClaim || subscription.isTest ? '' : '?later=true';
	const { statusCode } = await callApi(n8n, 'DELETE', pathOf(subscription) + query);
	const isReleased = [401, 403, 404].includes(statusCode) && (await release(n8n, subscription));
	const isGone = isReleased || [200, 204, 404].includes(statusCode);
	if (isGone) delete memoryOf(n8n).subscription;
	else n8n.logger.warn(`Hermes Trigger could not delete subscription ${subscription.id}.`);
	return isGone;
}
