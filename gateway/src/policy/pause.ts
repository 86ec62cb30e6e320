import { HermesError } from '../../../core/error';
import { audit } from '../audit/log';
import { insert, remembered, type Reader, type Sql } from '../store/database';

export async function pausedSince(reader: Reader): Promise<{ since: number } | undefined> {
	return (await remembered<{ since: number }>(reader, 'SELECT since FROM pauses'))[0];
}

export async function checkNotPaused(reader: Reader): Promise<void> {
	if (!(await pausedSince(reader))) return;
	const message =
		'The gateway is paused, so nothing ran. Send the action again once it has resumed.';
	throw new HermesError('GATEWAY_PAUSED', message, { rule: 'pause' });
}

export async function pause(tx: Sql, actor: string): Promise<void> {
	if (await pausedSince(tx)) return;
	await insert(tx, 'pauses', { since: Date.now() });
	await audit(tx, { type: 'gateway.paused', actor });
}

export async function resume(tx: Sql, actor: string): Promise<void> {
	const paused = await pausedSince(tx);
	if (!paused) return;
	// An approval could not be used during the pause, so that time does not count against it.
	const text =
		"UPDATE approvals SET expires_at = expires_at + ? WHERE status = 'approved' AND execution_id IS NULL AND expires_at > ?";
	await tx.run(text, Date.now() - paused.since, paused.since);
	await tx.run('DELETE FROM pauses');
	await audit(tx, { type: 'gateway.resumed', actor });
}
