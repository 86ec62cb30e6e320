import { isoTime } from '../../platform/clock';
import { chainEntries } from '../../records/audit/append';
import type { Checkpoint } from '../../records/audit/checkpoints';
import { readLinks } from '../../records/audit/entries';
import { countOpenRecords } from '../../records/health';
import { pauseAfterRestore } from '../../records/pauses';
import type { Gateway } from '../gateway';
import { checkpointFileOf, readCheckpointFile } from './checkpoint';

function keptCheckpoint({ settings }: Gateway): Checkpoint | undefined {
	try {
		return readCheckpointFile(checkpointFileOf(settings.auditKeyFile));
	} catch {
		// There is none yet, or it is broken, which the signing reports.
		return undefined;
	}
}

/** A database that lacks the entry that was last signed does not know all that has run. */
export async function pauseIfRestored(gateway: Gateway): Promise<void> {
	const { db, log } = gateway;
	const kept = keptCheckpoint(gateway);
	if (!kept) return;
	await chainEntries(gateway);
	const [entry] = await readLinks(db, kept.seq - 1, kept.seq, 1);
	if (entry?.hash === kept.hash) return;
	await db.transaction((tx) => pauseAfterRestore(tx, kept));
	if ((await countOpenRecords(db)).paused_after_restore === 0) return;
	log.warn(
		{ checkpoint_at: isoTime(kept.at) },
		'The gateway is paused, because its database is older than its audit checkpoint, as after a restore. Withdraw or reject the requests that have run since, and then resume',
	);
}
