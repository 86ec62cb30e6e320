import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServer } from '../../../support/server';

/** The long wait keeps the gateway from trying again within the call. */
const IN_DOUBT = { status: 503, headers: { 'retry-after': '3600' }, body: {} };

/** The APIs `/plain` and `/keyed`. `fates` lists, by story, what happens to the next calls. */
export async function startProvider() {
	const provider = Object.assign(new EventEmitter(), { effects: [], fates: new Map() });
	provider.didAct = (id) => provider.effects.some(({ executionId }) => executionId === id);
	const { url, close } = await startServer(async ({ path, headers, body: data }) => {
		// The sender was killed midway.
		if (!data) return 'drop';
		const executionId = headers['idempotency-key'];
		const fate = provider.fates.get(data.story)?.shift() ?? 'done';
		const isKnown = path === '/keyed/' && provider.didAct(executionId);
		if (fate.startsWith('done') && !isKnown) provider.effects.push({ executionId, data });
		provider.emit('call');
		// Long enough for other requests, and a crash, to find the execution running.
		await sleep(20);
		if (fate.endsWith('in doubt')) return IN_DOUBT;
		return fate === 'refused' && !isKnown ? { status: 422, body: {} } : { body: {} };
	});
	return Object.assign(provider, { url, close });
}
