import { setTimeout as sleep } from 'node:timers/promises';
import { rowsOf, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

/** A gateway with a recording `billing` API, and ways to review what a workflow asked for. */
export async function startReviewDesk(config = {}, routes = {}) {
	const billing = await startServer(({ body }) => ({ body: { refunded: body?.order } }));
	const services = { custom_api: { apis: { billing: { base_url: billing.url } }, routes } };
	const gateway = await startGateway({ ...config, services });
	return {
		billing,
		gateway,
		orders: () => billing.requests.map(({ method, body }) => body?.order ?? method),
		/** The waiting approvals, oldest first, once there are `count` of them. */
		pending: (count) =>
			until(async () => {
				const { data } = (await gateway.approver.get('/v1/approvals?status=pending')).body;
				return data.length === count && data.reverse();
			}),
		stored: (table) => rowsOf(gateway, table),
		decide: ({ id }, decision, more) => gateway.approver.decide(id, decision, more),
		close: () => Promise.all([gateway.close(), billing.close()]),
	};
}

/** The execution once it has ended, however long it sleeps first. */
export function ended(client, id) {
	return until(async () => {
		const execution = await client.settledExecution(id);
		const hasEnded = ['success', 'error'].includes(execution.status);
		// Read again, because n8n 1 saves the status a moment before the data.
		return hasEnded && (await sleep(300), client.execution(id));
	}, 90_000);
}
