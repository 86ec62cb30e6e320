import type { Reader } from '../store/database';
import type { EntryRow } from './chain';
import type { Checkpoint } from './checkpoint';
import { readRows } from './log';

/** The log as it is verified and exported: each checkpoint follows the entry it signs. */
export type Trail = AsyncIterable<{ entry: EntryRow } | { checkpoint: Checkpoint }>;

/** Small, because a payload may be a megabyte. */
const PAGE = 100;
const CHECKPOINTS =
	'SELECT seq, hash, at, signature FROM audit_checkpoints WHERE seq > ? AND seq <= ?';

/** Holds no lock, and goes on until it has caught up with a running gateway. */
export async function* readTrail(reader: Reader): Trail {
	// From below 1, so that a row slipped in before the first entry is seen.
	for (let after = Number.MIN_SAFE_INTEGER; ; ) {
		const rows = await readRows(reader, after, PAGE);
		const last = rows.at(-1)?.seq ?? after;
		const checkpoints = await reader.all<Checkpoint>(CHECKPOINTS, after, last);
		for (const entry of rows) {
			yield { entry };
			const checkpoint = checkpoints.find(({ seq }) => seq === entry.seq);
			if (checkpoint) yield { checkpoint };
		}
		if (rows.length < PAGE) return;
		after = last;
	}
}
