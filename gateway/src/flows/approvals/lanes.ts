// Approved actions wait in the database for their turn, where a crash cannot make them unclear.
import { backoffMs, type Pace } from '../../../../core/retry';
import { monotonic } from '../../platform/clock';
import type { ExecutionOutcome } from '../../records/executions/row';
import { msUntilTurn } from '../../services/pace';

/** How long a started action may wait for its turn or for a second try, before it is put back. */
export const PATIENCE_MS = 1000;

const FEWEST_AT_ONCE = 2;
const FIRST_AT_ONCE = 4;
const MOST_AT_ONCE = 64;
const JITTER_MS = 50;
const OUTAGE_PACE: Pace = { shortestMs: 0, share: 1 / 4, longestMs: 60_000 };

/** The approved actions of one route on one server, and how many of them it takes at once. */
export class Lane {
	running = 0;
	private atOnce = FIRST_AT_ONCE;
	private fastestMs = Infinity;
	private failingSince: number | undefined;
	private restsUntil = 0;

	constructor(private readonly server: string) {}

	hasRoom(): boolean {
		const isDue = monotonic() >= this.restsUntil && msUntilTurn(this.server) < PATIENCE_MS / 2;
		return isDue && this.running < this.atOnce;
	}

	/** Answers that take much longer than the fastest have stood in the server's queue. */
	learn({ status, retryInMs }: ExecutionOutcome, tookMs: number): void {
		if (status === 'unknown' || retryInMs !== undefined) {
			this.failingSince ??= monotonic();
			this.restsUntil = monotonic() + backoffMs(OUTAGE_PACE, monotonic() - this.failingSince);
			this.atOnce = Math.max(FEWEST_AT_ONCE, Math.floor(this.atOnce / 2));
			return;
		}
		[this.failingSince, this.restsUntil] = [undefined, 0];
		if (status !== 'completed') return;
		this.fastestMs = Math.min(this.fastestMs, tookMs);
		const step = tookMs <= 2 * this.fastestMs + JITTER_MS ? 1 : -1;
		this.atOnce = Math.min(Math.max(this.atOnce + step, FEWEST_AT_ONCE), MOST_AT_ONCE);
	}
}
