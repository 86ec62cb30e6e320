import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Database } from '../../platform/database/database';
import { nextToPurge, purgeChunk } from '../../records/audit/purges';
import { surelyOlderThan } from '../../records/clockJumps';
import type { Gateway } from '../gateway';

/** Gives the number of payloads removed. In chunks, so that actions never wait for long. */
export async function purgePayloads(db: Database, actor: string, before: number): Promise<number> {
	let count = 0;
	while ((await nextToPurge(db, before)).length > 0) {
		count += await db.transaction((tx) => purgeChunk(tx, actor, before));
		await letOthersRun();
	}
	return count;
}

export async function purgeOldPayloads({ db, config }: Gateway): Promise<void> {
	const age = config.audit.purge_payloads_after;
	if (!age) return;
	await purgePayloads(db, 'gateway', await db.transaction((tx) => surelyOlderThan(tx, age)));
}
