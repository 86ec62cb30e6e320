import type { FastifyInstance, FastifyRequest } from 'fastify';
import { collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import { HermesError } from '../../../core/error';
import { sha256 } from '../../../core/json';
import type { Gateway } from '../gateway';
import { keyOf } from '../http/auth';
import { first } from '../store/database';
import { logFailure } from './log';

/** Each count reads only the rows that it counts. */
const COUNTS = [
	['approvals_pending', 'Approvals that wait for a person', "approvals WHERE status = 'pending'"],
	['executions_running', 'Executions under way', "executions WHERE status = 'running'"],
	['executions_unknown', 'Executions of unknown outcome', "executions WHERE status = 'unknown'"],
	['outbox_messages', 'Events and nudges not yet delivered', 'outbox'],
	['paused', '1 while the gateway is paused', 'pauses'],
];
const COUNT_ALL = `SELECT ${COUNTS.map(([name, , rows]) => `(SELECT count(*) FROM ${rows}) AS ${name}`).join()}`;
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
	const counts = await first<Record<string, number>>(gateway.db, COUNT_ALL).catch(
		(error: unknown) => logFailure(gateway, error, {}, 'The database cannot be read'),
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
