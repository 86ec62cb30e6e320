import { randomUUID } from 'node:crypto';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';

export const TOKEN = 'billing-token-5f2c9e';

export function task(data = { title: randomUUID() }, more = {}) {
	return { action: 'create_task', target_service: 'tasks', operation: 'create', data, ...more };
}

/** A GET, which needs no approval. Each has its own path, and so its own fingerprint. */
export function read(data = {}, more = {}) {
	return {
		action: 'call_custom_api',
		target_service: 'custom_api',
		operation: 'request',
		data: { api: 'billing', method: 'GET', path: `/invoices/${randomUUID()}`, ...data },
		...more,
	};
}

/** A POST, which needs approval. */
export function write(data = {}, more = {}) {
	return read({ method: 'POST', body: { amount: 10 }, ...data }, more);
}

export function keyed(action) {
	return { ...action, idempotency_key: randomUUID() };
}

/** A reply's HTTP status, result status and error code. */
export function verdict({ status, body }) {
	return [status, body.status, body.error?.code];
}

/** Makes the server wait until the returned function is called. */
export function holdReplies(server) {
	let release;
	const released = new Promise((resolve) => (release = resolve));
	server.respond = () => released.then(() => ({ body: { ok: true } }));
	return release;
}

/** One gateway for the file, with the recording server `api` behind it as the API "billing". */
export function useGateway(configure = () => ({}), env = {}) {
	const world = {
		ask: async (action) =>
			(await world.agent.post('/v1/approvals', action)).body.result.approval_id,
		/** The action, with the id of an approval that has been given. */
		async approved(action, more) {
			const approval_id = await world.ask(action);
			expect((await world.approver.decide(approval_id, 'approve', more)).status).toBe(200);
			return { ...action, approval_id };
		},
	};
	beforeAll(async () => {
		const api = (world.api = await startServer());
		const headers = { Authorization: 'Bearer ${BILLING_TOKEN}' };
		const { apis, ...config } = await configure(api);
		const billing = { base_url: `${api.url}/v2`, headers };
		const services = { custom_api: { apis: { billing, ...apis } } };
		const gateway = await startGateway({ ...config, services }, { BILLING_TOKEN: TOKEN, ...env });
		Object.assign(world, { gateway, agent: gateway.agent, approver: gateway.approver });
	});
	beforeEach(() => {
		world.api.requests.length = 0;
		world.api.respond = () => ({ body: { ok: true } });
	});
	afterAll(() => Promise.all([world.gateway?.close(), world.api.close()]));
	return world;
}
