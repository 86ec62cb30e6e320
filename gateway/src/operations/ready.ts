import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../gateway';
import { logFailure, millisecondsSinceOutage } from './log';

const PROBE =
	'INSERT INTO write_probe (id, at) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET at = excluded.at';
/** The route needs no key, so callers share one write. */
const PROBE_LASTS_MS = 1000;
/** A nearly full disk can take the probe's small write and still refuse an action's. */
const OUTAGE_LASTS_MS = 2000;

async function canWrite(gateway: Gateway): Promise<boolean> {
	try {
		await gateway.db.transaction((tx) => tx.run(PROBE, Date.now()));
		return true;
	} catch (error) {
		logFailure(gateway, error, {}, 'The database cannot be written');
		return false;
	}
}

/** While the process stops, Fastify itself answers 503 on the connections that are left. */
export function readyRoute(app: FastifyInstance, gateway: Gateway): void {
	let probe: Promise<boolean> | undefined;
	const forget = (): void => void setTimeout(() => (probe = undefined), PROBE_LASTS_MS).unref();
	const schema = { summary: 'Whether the database can be written', security: [] };
	app.get('/ready', { schema }, async (_request, reply) => {
		probe ??= canWrite(gateway).finally(forget);
		const isReady = (await probe) && millisecondsSinceOutage() > OUTAGE_LASTS_MS;
		return reply.code(isReady ? 200 : 503).send({ status: isReady ? 'ready' : 'unavailable' });
	});
}
