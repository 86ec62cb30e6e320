import { messageOf } from '../../../../core/error';
import { environmentOf } from '../../policy/caller';
import { findWatchStart, markSeen, startWatch, unseenBy } from '../../records/eventforge';
import { emit } from '../../records/events';
import { everyoneIn, subscribersTo } from '../../records/subscriptions';
import { verifiedEvents } from '../../services/eventforge/lists';
import { planeOf } from '../../services/eventforge/settings';
import type { Gateway } from '../gateway';

const TYPE = 'eventforge.event';
const TRIGGER = 'trigger';
export const EVENTFORGE_POLL_MS = 3000;
const BATCH = 100;

let lastProblem = '';

/** Passes each new verified event to the trigger. The plane is asked only while someone listens. */
export async function watchEvents(gateway: Gateway): Promise<void> {
	const { db, config, log } = gateway;
	const plane = planeOf(config);
	if (!plane) return;
	const everyone = everyoneIn(environmentOf(config.services.eventforge ?? {}));
	const startedAt =
		(await findWatchStart(db)) ??
		(await db.transaction((tx) => startWatch(tx, Math.floor(performance.timeOrigin))));
	const subscribed = (await subscribersTo(db, TYPE, everyone)).map(({ created_at }) => created_at);
	if (subscribed.length === 0) return;
	const since = Math.max(startedAt, Math.min(...subscribed));
	const verified = await verifiedEvents(plane, EVENTFORGE_POLL_MS, since).catch(
		(error: unknown) => {
			const problem = messageOf(error);
			if (problem !== lastProblem) log.warn({ problem }, 'Events cannot reach the trigger');
			lastProblem = problem;
		},
	);
	if (!verified) return;
	lastProblem = '';
	const unseen = (await unseenBy(db, TRIGGER, verified)).slice(0, BATCH);
	if (unseen.length === 0) return;
	await db.transaction(async (tx) => {
		for (const event of await markSeen(tx, TRIGGER, unseen))
			await emit(tx, gateway, TYPE, everyone, () => event);
	});
}
