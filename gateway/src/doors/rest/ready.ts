import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import { monotonic } from '../../platform/clock';
import { logFailure, millisecondsSinceOutage } from '../../platform/log';
import { writeProbe } from '../../records/health';

/** The route needs no key, so callers share one write. */
const PROBE_LASTS_MS = 1000;
/** A nearly full disk can take the probe's small write and still refuse an action's. */
const OUTAGE_LASTS_MS = 2000;

async function canWrite(gateway: Gateway): Promise<boolean> {
	try {
		await gateway.db.transaction(writeProbe);
		return true;
	} catch (error) {
		logFailure(gateway, error, {}, 'The database cannot be written');
		return false;
	}
}

/** While the process stops, Fastify itself answers 503 on the connections that are left. */
export function readyRoute(app: FastifyInstance, gateway: Gateway): void {
	let probe: Promise<boolean> | undefined;
	let staleAt = Infinity;
	const schema = { summary: 'Whether the database can be written', security: [] };
	app.get('/ready', { schema }, async (_request, reply) => {
		if (monotonic() >= staleAt) [probe, staleAt] = [undefined, Infinity];
		probe ??= canWrite(gateway).finally(() => (staleAt = monotonic() + PROBE_LASTS_MS));
		const isReady = (await probe) && millisecondsSinceOutage() > OUTAGE_LASTS_MS;
		return reply.code(isReady ? 200 : 503).send({ status: isReady ? 'ready' : 'unavailable' });
	});
}
