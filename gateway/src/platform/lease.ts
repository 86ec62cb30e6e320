import { monotonic } from './clock';
import type { Database, Transaction } from './database/database';

const RENEW_MS = 1000;
const LAPSE_MS = 8000;
/** A holder acts only on a renewal this recent, which leaves its call time to go out. */
const TRUSTED_MS = LAPSE_MS / 2;

/** How often others look at the leases. */
export const WATCH_MS = RENEW_MS;

/** The stored right to do one piece of work. */
export type LeaseGrant = {
	/** Monotonic, and no later than the write that gave it. */
	takenAt: number;
	/** Changes the stored beat. False if the work is no longer this holder's. */
	renew(tx: Transaction): Promise<boolean>;
};

/** `confirm` and `whileHeld` throw LeaseLost once the work has been taken away. */
export type Lease = {
	/** Call it just before anything leaves the process, which may have stood still meanwhile. */
	confirm(): Promise<void>;
	/** A transaction that commits only if the lease is still held. */
	whileHeld<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
	/** Stops renewing it. */
	end(): void;
};

export class LeaseLost extends Error {
	constructor() {
		super('This gateway stood still for too long, and its work was taken over.');
	}
}

/** Shows the other replicas that the work is still being done. */
export function keepLease(db: Database, { takenAt, renew }: LeaseGrant): Lease {
	let renewedAt = takenAt;
	async function whileHeld<T>(
		work: (tx: Transaction) => Promise<T>,
		run = db.transaction,
	): Promise<T> {
		const startedAt = monotonic();
		const held = await run(async (tx) => (await renew(tx)) && { value: await work(tx) });
		renewedAt = held ? startedAt : -Infinity;
		if (!held) throw new LeaseLost();
		return held.value;
	}
	const beat = (): Promise<void> => whileHeld(async () => undefined, db.sharedTransaction);
	// While the database is away nobody can see the lease either.
	const timer = setInterval(() => beat().catch(() => undefined), RENEW_MS);
	return {
		async confirm() {
			while (monotonic() - renewedAt > TRUSTED_MS) await beat();
		},
		whileHeld,
		end: () => clearInterval(timer),
	};
}

/**
 * Gives a function that is shown every lease at each look, and picks those whose beat has stood
 * still for too long. It goes by its own clock, so the replicas' clocks need not agree.
 */
export function lapseWatcher<Seen extends { id: string; beat: number }>(): (
	leases: Seen[],
) => Seen[] {
	let seen = new Map<string, { beat: number; since: number }>();
	let lastLook = -Infinity;
	return (leases) => {
		const at = monotonic();
		// What kept us from looking may have kept the holders from renewing.
		const earlier = at - lastLook < 3 * WATCH_MS ? seen : undefined;
		lastLook = at;
		seen = new Map(
			leases.map(({ id, beat }) => {
				const before = earlier?.get(id);
				return [id, before?.beat === beat ? before : { beat, since: at }];
			}),
		);
		return leases.filter(({ id }) => at - (seen.get(id)?.since ?? at) > LAPSE_MS);
	};
}
