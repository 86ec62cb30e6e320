import { ENDPOINTS } from '../../core/api';
import { routesIn, type ApiRoutes } from '../../core/capabilities';
import { HermesError } from '../../core/error';
import { fieldsOf, isObject } from '../../core/json';
import type { Attempt } from '../results';
import type { Run } from '../run';
import type { Sender } from './send';

/** How a server says that it has no such route, which asking again would not change. */
export const NO_SUCH_ROUTE = [404, 405, 410, 501];

function isLasting({ outcome, reply }: Attempt): boolean {
	if (NO_SUCH_ROUTE.includes(reply?.statusCode ?? 0)) return true;
	// Text is a proxy's page, whatever its status.
	return !outcome.error && typeof reply?.body === 'object';
}

/** Asks once a run. After a failure that may pass, the next action asks again. */
export async function readCapabilities(run: Run, send: Sender): Promise<Attempt> {
	const path = ENDPOINTS.capabilities;
	const attempt = await (run.capabilities ??= send({ method: 'GET', path, endpoint: path }));
	const { result } = attempt.outcome;
	if (!isLasting(attempt)) run.capabilities = undefined;
	else if (isObject(result) && isObject(result.features)) run.features = result.features;
	return attempt;
}

/** An API without capabilities has no labels. One that cannot be asked just now may have any. */
export async function readApiRoutes(run: Run, send: Sender): Promise<ApiRoutes | HermesError> {
	const attempt = await readCapabilities(run, send);
	const { result, error } = attempt.outcome;
	if (isLasting(attempt)) return (run.apiRoutes ??= routesIn(fieldsOf(result)));
	const why = error?.message ?? 'The API did not answer with JSON.';
	const need = run.isVersion1 ? "the node's policy needs the labels in" : 'the node first needs';
	const message = `${why} The action was not sent, because ${need} the API's capabilities.`;
	return new HermesError(error?.code ?? 'HERMES_API_ERROR', message, error?.details);
}
