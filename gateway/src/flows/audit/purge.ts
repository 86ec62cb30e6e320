import { setImmediate as letOthersRun } from 'node:timers/promises';
import { now } from '../../platform/clock';
import type { Database } from '../../platform/database/database';
import { nextToPurge, purgeChunk } from '../../records/audit/purges';
import type { Gateway } from '../gateway';

/** Gives the number of payloads removed. In chunks, so that actions never wait for long. */
export async function purgePayloads(db: Database, actor: string, age: number): Promise<number> {
	const before = now() - age;
	let count = 0;
	while ((await nextToPurge(db, before)).length > 0) {
		count += await db.transaction((tx) => purgeChunk(tx, actor, before));
		await letOthersRun();
	}
	return count;
}

export async function purgeOldPayloads({ db, config }: Gateway): Promise<void> {
	const age = config.audit.purge_payloads_after;
	if (age) await purgePayloads(db, 'gateway', age);
}
