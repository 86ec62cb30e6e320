import { sha256 } from '../../../core/json';
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { forgetNotices } from './notices';
import { REMOVED_AT_ONCE } from './pages';
import { changeRow, getRecord, insertRow } from './rows';

export const BATCH_KINDS = ['batch', 'plan'] as const;

/** Requests that are put to a person together. A plan is also decided as one, and runs in order. */
export type BatchRow = {
	id: string;
	requester: string;
	kind: (typeof BATCH_KINDS)[number];
	title: string | null;
	created_at: number;
	/** Null while its requests are still being filed. */
	closed_at: number | null;
};

export function isBatchId(id: string): boolean {
	return id.startsWith('bat_');
}

/** The requester names it, so that its requests can be filed before it exists. */
export function batchIdOf(caller: Caller, key: string): string {
	return `bat_${sha256(JSON.stringify([caller.name, key])).slice(0, 26)}`;
}

export function getBatch(reader: Reader, caller: Caller, id: string): Promise<BatchRow> {
	return getRecord<BatchRow>(reader, 'batches', caller, id);
}

export function findBatch(reader: Reader, id: string): Promise<BatchRow | undefined> {
	return first<BatchRow>(reader, 'SELECT * FROM batches WHERE id = ?', id);
}

/** The plan that the request is a step of, if any. */
export async function findPlan(
	reader: Reader,
	{ batch_id }: { batch_id: string | null },
): Promise<BatchRow | undefined> {
	const batch = batch_id ? await findBatch(reader, batch_id) : undefined;
	return batch?.kind === 'plan' ? batch : undefined;
}

/** Whoever adds to a batch or closes it does so under this lock. */
export async function lockBatch(tx: Transaction, id: string): Promise<BatchRow | undefined> {
	await tx.lock(`batch ${id}`);
	return findBatch(tx, id);
}

export async function openBatch(
	tx: Transaction,
	batch: Omit<BatchRow, 'created_at' | 'closed_at'>,
): Promise<void> {
	await insertRow<BatchRow>(tx, 'batches', { ...batch, created_at: now(), closed_at: null });
}

export function markBatchClosed(tx: Transaction, batch: BatchRow): Promise<BatchRow | undefined> {
	return changeRow(tx, 'batches', batch, { closed_at: null }, { closed_at: now() });
}

/** The batches whose requests have all been removed. */
export function findEmptyBatches(reader: Reader, before: number): Promise<Array<{ id: string }>> {
	const text = `SELECT id FROM batches b WHERE created_at < ?
		AND NOT EXISTS (SELECT 1 FROM approvals a WHERE a.batch_id = b.id) LIMIT ${REMOVED_AT_ONCE}`;
	return reader.all(text, before);
}

export async function removeBatch(tx: Transaction, id: string): Promise<void> {
	await forgetNotices(tx, id);
	await tx.run('DELETE FROM batches WHERE id = ?', id);
}

/** Where a request stands in the batch that it asks to join. */
export type BatchPlace = { key: string; kind: BatchRow['kind']; position: number };
