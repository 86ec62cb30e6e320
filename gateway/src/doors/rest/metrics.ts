import type { FastifyInstance, FastifyRequest } from 'fastify';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { HermesError } from '../../../../core/error';
import { sha256 } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { logFailure } from '../../platform/log';
import { countOpenRecords, type OpenCounts } from '../../records/health';
import { keyOf } from './auth';

const COUNTS: Array<[keyof OpenCounts, string]> = [
	['approvals_pending', 'Approvals that wait for a person'],
	['executions_running', 'Executions under way'],
	['executions_unknown', 'Executions of unknown outcome'],
	['outbox_messages', 'Events and nudges not yet delivered'],
	['paused', '1 while the gateway is paused'],
];
const BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** A token of its own: an approver's key can decide, and an agent may not see others' totals. */
function checkToken({ config }: Gateway, request: FastifyRequest): void {
	const { token } = config.metrics;
	if (!token) throw new HermesError('NOT_FOUND', 'Set metrics.token in the config to get metrics.');
	// Hashed, so that the time of the comparison tells nothing about the token.
	if (sha256(keyOf(request)) !== sha256(token))
		throw new HermesError('AUTHENTICATION_FAILED', 'Send metrics.token as a bearer token.');
}

/** During an outage the counts are left out, since an old or zero value would mislead. */
async function storeMetrics(gateway: Gateway): Promise<Registry> {
	const registry = new Registry();
	const add = (name: string, help: string, value: number): void =>
		new Gauge({ name: `hermes_${name}`, help, registers: [registry] }).set(value);
	const counts = await countOpenRecords(gateway.db).catch((error: unknown) =>
		logFailure(gateway, error, {}, 'The database cannot be read'),
	);
	add('store_up', '1 if the database can be read', counts ? 1 : 0);
	if (counts) for (const [name, help] of COUNTS) add(name, help, counts[name]);
	return registry;
}

export function metricsRoute(app: FastifyInstance, gateway: Gateway): void {
	const registry = new Registry();
	collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
	const requests = new Histogram({
		name: 'hermes_request_duration_seconds',
		help: 'Requests that were answered, and how long they took',
		labelNames: ['method', 'route', 'status'],
		buckets: BUCKETS,
		registers: [registry],
	});
	app.addHook('onResponse', (request, reply, done) => {
		if (gateway.config.metrics.token) {
			// The route's pattern, never the path, so that a caller cannot make new series.
			const route = request.routeOptions.url;
			const method = route ? request.method : 'other';
			const labels = { method, route: route ?? 'other', status: reply.statusCode };
			requests.observe(labels, reply.elapsedTime / 1000);
		}
		done();
	});
	const schema = { summary: 'Metrics for Prometheus; the bearer token is metrics.token' };
	app.get('/metrics', { schema }, async (request, reply) => {
		checkToken(gateway, request);
		const all = Registry.merge([registry, await storeMetrics(gateway)]);
		return reply.type(all.contentType).send(await all.metrics());
	});
}
