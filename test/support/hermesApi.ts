import { startServer } from './server';

// Closing makes the action open a connection of its own, which a test can then break.
const NO_CAPABILITIES = { headers: { connection: 'close' }, body: { services: [], features: {} } };

/**
 * A recording API with only the six routes. The node reads its capabilities before an action;
 * that request reaches `respond` and `requests` only once `seesCapabilities` is set.
 */
export async function startHermesApi(respond = () => ({ body: { ok: true } })) {
	const server = await startServer((request, response) => {
		if (request.path.endsWith('/v1/capabilities') && !api.seesCapabilities) return NO_CAPABILITIES;
		api.requests.push(request);
		return api.respond(request, response);
	});
	const { url, close } = server;
	const api = { url, close, respond, requests: [], seesCapabilities: false };
	return api;
}
