import { monotonic, now } from '../platform/clock';
import { first, type Transaction } from '../platform/database/database';
import { insertRows } from './rows';

// A jump is time that passed while no gateway was watching. The gateways may have been stopped, or
// the clock may be wrong, and nothing can tell which.

const NOTED_EVERY_MS = 5 * 60_000;
const SHORTEST_JUMP_MS = 3 * NOTED_EVERY_MS;

let lookedAt = monotonic();

async function noteTime(tx: Transaction, at: number): Promise<void> {
	const watchedMs = Math.round(monotonic() - lookedAt);
	lookedAt = monotonic();
	const seen = await first<{ at: number }>(tx, 'SELECT at FROM clock_seen');
	if (seen && Math.abs(at - seen.at) < NOTED_EVERY_MS) return;
	const ending = 'ON CONFLICT (id) DO UPDATE SET at = excluded.at';
	await insertRows(tx, 'clock_seen', [{ id: 1, at }], ending);
	// A clock that has been put right takes its jump back.
	await tx.run(
		'DELETE FROM clock_jumps WHERE to_time > ? AND from_time > ?',
		at,
		at - SHORTEST_JUMP_MS,
	);
	await tx.run('UPDATE clock_jumps SET to_time = ? WHERE to_time > ?', at, at);
	// A new database may have been used and left before the first look at the clock.
	const since =
		seen ?? (await first<{ at: number }>(tx, 'SELECT at FROM audit_entries ORDER BY seq LIMIT 1'));
	const from_time = since ? since.at + watchedMs : at;
	if (at - from_time >= SHORTEST_JUMP_MS)
		await insertRows(tx, 'clock_jumps', [{ from_time, to_time: at }]);
}

/** What is from before this time has the age, even if the longest jump since then was a mistake. */
export async function surelyOlderThan(tx: Transaction, age: number): Promise<number> {
	await tx.lock('clock');
	const at = now();
	await noteTime(tx, at);
	const text = 'SELECT max(to_time - from_time) AS ms FROM clock_jumps WHERE to_time > ?';
	const longest = await first<{ ms: number | null }>(tx, text, Math.floor(at - age));
	return at - age - (longest?.ms ?? 0);
}
