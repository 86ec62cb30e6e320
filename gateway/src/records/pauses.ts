import { now } from '../platform/clock';
import { remember, type Reader, type Transaction } from '../platform/database/database';
import { extendApprovals } from './approvals/upkeep';
import type { Head } from './audit/chain';
import { audit, hasRestoreEntry } from './audit/entries';

export async function isPaused(reader: Reader): Promise<boolean> {
	return (await remember(reader, 'pause', () => reader.all('SELECT since FROM pauses'))).length > 0;
}

export async function pause(tx: Transaction, actor: string): Promise<void> {
	await tx.lock('pause');
	const text = 'INSERT INTO pauses (since) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM pauses)';
	if ((await tx.run(text, now())) === 0) return;
	tx.remembered.clear();
	audit(tx, { type: 'gateway.paused', actor });
}

/** Once for each checkpoint, so that a person's Resume lasts through the next start. */
export async function pauseAfterRestore(tx: Transaction, { seq, hash }: Head): Promise<void> {
	const correlation_id = `restore-${hash}`;
	if (await hasRestoreEntry(tx, correlation_id)) return;
	await pause(tx, 'gateway');
	await tx.run("UPDATE pauses SET reason = 'restore'");
	audit(tx, {
		type: 'gateway.restored',
		actor: 'gateway',
		correlation_id,
		facts: { checkpoint: seq },
	});
}

export async function resume(tx: Transaction, actor: string): Promise<void> {
	const [paused] = await tx.all<{ since: number }>('DELETE FROM pauses RETURNING since');
	if (!paused) return;
	tx.remembered.clear();
	await extendApprovals(tx, paused.since);
	audit(tx, { type: 'gateway.resumed', actor });
}
