import { first, type Reader, type Transaction } from '../../platform/database/database';
import { insertRow } from '../rows';
import type { Head } from './chain';

/** Says that at the time `at`, the log ended with this entry. */
export type Checkpoint = Head & { at: number; signature: string };

const ALL = 'SELECT seq, hash, at, signature FROM audit_checkpoints';

export function findLatestCheckpoint(reader: Reader): Promise<Checkpoint | undefined> {
	return first<Checkpoint>(reader, `${ALL} ORDER BY seq DESC LIMIT 1`);
}

export function readCheckpoints(
	reader: Reader,
	afterSeq: number,
	lastSeq: number,
): Promise<Checkpoint[]> {
	return reader.all<Checkpoint>(`${ALL} WHERE seq > ? AND seq <= ?`, afterSeq, lastSeq);
}

/** Another replica may have signed the same entry. */
export async function storeCheckpoint(
	tx: Transaction,
	{ seq, hash, at, signature }: Checkpoint,
): Promise<void> {
	await insertRow(tx, 'audit_checkpoints', { seq, hash, at, signature });
}
