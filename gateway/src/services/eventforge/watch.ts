import { messageOf } from '../../../../core/error';
import { emit, EVERYONE, subscribersTo } from '../../events/emit';
import type { Gateway } from '../../gateway';
import { first, type Database, type Reader } from '../../store/database';
import { verifiedEvents } from './lists';
import { markSeen, unseenBy } from './seen';
import { planeOf } from './settings';

const TYPE = 'eventforge.event';
const TRIGGER = 'trigger';
const INTERVAL_MS = 3000;
const BATCH = 100;

let dueAt = 0;
let lastProblem = '';

/** When a gateway on this database first had the service. What came before is a backlog. */
async function firstStart(db: Database): Promise<number> {
	const read = async (reader: Reader): Promise<number | undefined> =>
		(await first<{ since: number }>(reader, 'SELECT since FROM eventforge_watch'))?.since;
	const since = Math.floor(performance.timeOrigin);
	return (
		(await read(db)) ??
		db.transaction(async (tx) => {
			const stored = await read(tx);
			if (!stored) await tx.run('INSERT INTO eventforge_watch (since) VALUES (?)', since);
			return stored ?? since;
		})
	);
}

/** Passes each new verified event to the trigger. The plane is asked only while someone listens. */
export async function watchEvents(gateway: Gateway): Promise<void> {
	const { db, config, log } = gateway;
	const plane = planeOf(config);
	if (!plane || performance.now() < dueAt) return;
	dueAt = performance.now() + INTERVAL_MS;
	const startedAt = await firstStart(db);
	const subscribed = (await subscribersTo(db, TYPE, EVERYONE)).map(({ created_at }) => created_at);
	if (subscribed.length === 0) return;
	const since = Math.max(startedAt, Math.min(...subscribed));
	const verified = await verifiedEvents(plane, INTERVAL_MS, since).catch((error: unknown) => {
		const problem = messageOf(error);
		if (problem !== lastProblem) log.warn({ problem }, 'Events cannot reach the trigger');
		lastProblem = problem;
	});
	if (!verified) return;
	lastProblem = '';
	if ((await unseenBy(db, TRIGGER, verified)).length === 0) return;
	await db.transaction(async (tx) => {
		// Read again, since another gateway may have passed them on.
		const events = (await unseenBy(tx, TRIGGER, verified)).slice(0, BATCH);
		await markSeen(tx, TRIGGER, events);
		for (const event of events) await emit(tx, gateway, TYPE, EVERYONE, () => event);
	});
}
