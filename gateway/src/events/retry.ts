const SHORTEST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 10 * 60_000;
const GIVE_UP_AFTER_MS = 7 * 24 * 3_600_000;

/** When to try again, or undefined to give up. The longer an outage has lasted, the longer the wait. */
export function nextTry(createdAt: number, firstTriedAt: number, now: number): number | undefined {
	if (now - createdAt >= GIVE_UP_AFTER_MS) return undefined;
	const tenth = Math.round((now - firstTriedAt) / 10);
	return now + Math.min(Math.max(tenth, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
}
