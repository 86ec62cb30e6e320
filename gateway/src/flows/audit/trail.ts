import type { Reader } from '../../platform/database/database';
import type { EntryRow } from '../../records/audit/chain';
import { readCheckpoints, type Checkpoint } from '../../records/audit/checkpoints';
import { readRows } from '../../records/audit/entries';

/** The log as it is verified and exported: each checkpoint follows the entry it signs. */
export type Trail = AsyncIterable<{ entry: EntryRow } | { checkpoint: Checkpoint }>;

const PAGE = 100;

/** Holds no lock, and goes on until it has caught up with a running gateway. */
export async function* readTrail(reader: Reader): Trail {
	// From below 1, so that a row slipped in before the first entry is seen.
	for (let after = Number.MIN_SAFE_INTEGER; ; ) {
		const { rows, hasMore } = await readRows(reader, after, PAGE);
		const last = rows.at(-1)?.seq ?? after;
		const checkpoints = await readCheckpoints(reader, after, last);
		for (const entry of rows) {
			yield { entry };
			const checkpoint = checkpoints.find(({ seq }) => seq === entry.seq);
			if (checkpoint) yield { checkpoint };
		}
		if (!hasMore) return;
		after = last;
	}
}
