import type { IN8nHttpFullResponse } from 'n8n-workflow';
import { ENDPOINTS } from '../../core/api';
import { NO_SUCH_ROUTE, routesIn, type ApiRoutes } from '../../core/capabilities';
import { HermesError } from '../../core/error';
import { fieldsOf, type JsonObject } from '../../core/json';
import type { Answer } from '../job';
import { readReply } from '../postReceive/normalize';
import type { Item, Pass, Run } from '../run';
import { sendRequest, type Transport } from '../send/request';
import { correlationIdOf } from './identity';

type Capabilities = { routes: ApiRoutes | undefined; features: JsonObject };

const known = new WeakMap<Run, Capabilities>();
const outages = new WeakMap<Pass, { error: HermesError; sharesLeft: number }>();

async function fetchCapabilities(item: Item, action: JsonObject | undefined): Promise<Answer> {
	const { n8n, run } = item;
	// n8n's routing is not at hand in preSend.
	const transport: Transport = async (options) => {
		const response = (await n8n.helpers.httpRequestWithAuthentication.call(n8n, 'hermesApi', {
			...options,
			returnFullResponse: true,
		})) as IN8nHttpFullResponse;
		// Read as strictly as an action's reply, so that a 200 with an error is no empty list of routes.
		return readReply(run, response, ENDPOINTS.execute);
	};
	const path = ENDPOINTS.capabilities;
	const ids = { idempotency_key: run.id, correlation_id: correlationIdOf(item, action) };
	return await sendRequest(item, transport, { method: 'GET', path, endpoint: path }, ids);
}

/** Asks once a run. An API without capabilities has no labels; one that is down may have any. */
export async function readCapabilities(
	item: Item,
	action: JsonObject | undefined,
): Promise<Capabilities | HermesError> {
	const { run, pass, options } = item;
	const outage = outages.get(pass);
	if (outage && outage.sharesLeft-- > 0) return outage.error;
	const kept = known.get(run);
	if (kept) return kept;

	const { outcome, reply } = await fetchCapabilities(item, action);
	// Text is a proxy's page, whatever its status.
	const isAnswered = !outcome.error && typeof reply?.body === 'object';
	if (isAnswered || NO_SUCH_ROUTE.includes(reply?.statusCode ?? 0)) {
		const offered = fieldsOf(outcome.result);
		const capabilities = { routes: routesIn(offered), features: fieldsOf(offered.features) };
		known.set(run, capabilities);
		return capabilities;
	}
	const why = outcome.error?.message ?? 'The API did not answer with JSON.';
	const error = new HermesError(
		outcome.error?.code ?? 'HERMES_API_ERROR',
		`${why} The action was not sent, because the node first needs the API's capabilities.`,
		outcome.error?.details,
	);
	// The actions that would have been sent together share the failure, and the next one asks again.
	const sharesLeft = run.stopsOnFailure ? Infinity : options.concurrency - 1;
	outages.set(pass, { error, sharesLeft });
	return error;
}
