import type { Gateway } from '../gateway';
import { inDoubt } from '../services/service';
import { first, type Reader } from '../store/database';
import { recordOutcome, type ExecutionRow } from './record';

type Lease = Pick<ExecutionRow, 'id' | 'alive_at'>;

const RENEW_MS = 1000;
const LAPSE_MS = 8000;

// What this process has seen, by its own clock, so that replicas' clocks need not agree.
let seen = new Map<string, { alive_at: number; since: number }>();
let lastLook = 0;

export function findLeases(reader: Reader): Promise<Lease[]> {
	return reader.all<Lease>("SELECT id, alive_at FROM executions WHERE status = 'running'");
}

/** What was running in a gateway that died may have happened, so it is never repeated. */
export function giveUpOn(gateway: Gateway, leases: Lease[]): Promise<void> {
	const text = "SELECT * FROM executions WHERE id = ? AND alive_at = ? AND status = 'running'";
	return gateway.db.transaction(async (tx) => {
		for (const { id, alive_at } of leases) {
			const execution = await first<ExecutionRow>(tx, text, id, alive_at);
			if (execution)
				await recordOutcome(tx, gateway, execution, inDoubt('The gateway stopped midway.'));
		}
	});
}

/** Shows other replicas that an execution is still being carried out. Gives the function that ends this. */
export function holdLease({ db }: Gateway, id: string): () => void {
	const renew = (): Promise<unknown> =>
		db
			.transaction((tx) =>
				tx.run('UPDATE executions SET alive_at = ? WHERE id = ?', Date.now(), id),
			)
			// While the database is away nobody can see the lease either.
			.catch(() => undefined);
	const timer = setInterval(renew, RENEW_MS);
	return () => clearInterval(timer);
}

/** Gives up on executions whose lease has not moved for a while in which we could see it. */
export async function recoverAbandoned(gateway: Gateway): Promise<void> {
	if (performance.now() - lastLook < RENEW_MS) return;
	const leases = await findLeases(gateway.db);
	const now = performance.now();
	const earlier = now - lastLook < 3 * RENEW_MS ? seen : undefined;
	lastLook = now;
	seen = new Map(
		leases.map(({ id, alive_at }) => {
			const before = earlier?.get(id);
			return [id, before?.alive_at === alive_at ? before : { alive_at, since: now }];
		}),
	);
	const lapsed = leases.filter(({ id }) => now - (seen.get(id)?.since ?? now) > LAPSE_MS);
	if (lapsed.length > 0) await giveUpOn(gateway, lapsed);
}
