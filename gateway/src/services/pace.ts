// A server that takes every call is never held back. One that throttles gets its calls spaced out.
import { setTimeout as sleep } from 'node:timers/promises';
import { monotonic } from '../platform/clock';

type Pace = {
	/** The time between two calls, and when the next may go. */
	gapMs: number;
	nextAt: number;
	/** The end of the wait that the server asked for. */
	heldUntil: number;
	slowedAt: number;
};

const FIRST_GAP_MS = 50;
const LONGEST_GAP_MS = 2000;
const EASING = 0.95;
/** A longer wait may be meant for one account or recipient, so it holds only the action that was told. */
const LONGEST_HOLD_MS = 60_000;

/** By server, and only while it is slowed down. Each gateway learns by itself. */
const paces = new Map<string, Pace>();

/** The scheme, host and port in an address or a destination. */
export function serverOf(address: string): string {
	return /https?:\/\/[^/?# ]+/.exec(address)?.[0] ?? address;
}

export function msUntilTurn(server: string): number {
	const pace = paces.get(server);
	return pace ? Math.max(0, Math.max(pace.nextAt, pace.heldUntil) - monotonic()) : 0;
}

/** A call that cannot wait for its turn goes at once, and the server is the judge of it. */
export async function waitForTurn(server: string, longestMs: number): Promise<void> {
	const [pace, waitMs] = [paces.get(server), msUntilTurn(server)];
	if (!pace || waitMs > longestMs) return;
	pace.nextAt = monotonic() + waitMs + pace.gapMs;
	await sleep(waitMs);
}

/** Calls that were already on their way at the last slowing say nothing about the new pace. */
export function slowDown(server: string, sentAt: number, askedMs: number): void {
	const pace = paces.get(server) ?? { gapMs: 0, nextAt: 0, heldUntil: 0, slowedAt: -Infinity };
	paces.set(server, pace);
	pace.heldUntil = Math.max(pace.heldUntil, monotonic() + Math.min(askedMs, LONGEST_HOLD_MS));
	if (sentAt < pace.slowedAt) return;
	pace.gapMs = Math.min(Math.max(2 * pace.gapMs, FIRST_GAP_MS), LONGEST_GAP_MS);
	pace.slowedAt = monotonic();
}

export function speedUp(server: string, sentAt: number): void {
	const pace = paces.get(server);
	if (!pace || sentAt < pace.slowedAt) return;
	pace.heldUntil = 0;
	pace.gapMs *= EASING;
	if (pace.gapMs < FIRST_GAP_MS / 10) paces.delete(server);
}
