import { monotonic } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { newId } from '../platform/ids';
import type { LeaseGrant } from '../platform/lease';
import { insertRow } from './rows';

/** A running execution has a lease too. It keeps the beat in its own row, which saves two writes. */
type LeaseKind = 'settle' | 'delivery' | 'turn' | 'telegram';
type LeaseRow = { id: string; kind: LeaseKind; subject: string; beat: number };

export type TakenLease = LeaseGrant & {
	/** False if it had been lost, and the holder must then write nothing. */
	release(tx: Transaction): Promise<boolean>;
};

/** For another table's query. `subject` is one of its columns. */
export function notLeased(kind: LeaseKind, subject: string): string {
	return `NOT EXISTS (SELECT 1 FROM leases WHERE kind = '${kind}' AND subject = ${subject})`;
}

export function listLeases(reader: Reader): Promise<LeaseRow[]> {
	return reader.all<LeaseRow>('SELECT * FROM leases');
}

export async function isLeased(reader: Reader, kind: LeaseKind, subject: string): Promise<boolean> {
	const text = 'SELECT id FROM leases WHERE kind = ? AND subject = ?';
	return !!(await first(reader, text, kind, subject));
}

/** Gives nothing if another holds it. Each taking has its own id, so an earlier holder is shut out. */
export async function takeLease(
	tx: Transaction,
	kind: LeaseKind,
	subject: string,
): Promise<TakenLease | undefined> {
	const [id, takenAt] = [newId('lse'), monotonic()];
	if (!(await insertRow<LeaseRow>(tx, 'leases', { id, kind, subject, beat: 0 }))) return undefined;
	return {
		takenAt,
		renew: async (later) =>
			(await later.run('UPDATE leases SET beat = beat + 1 WHERE id = ?', id)) > 0,
		release: async (later) => (await later.run('DELETE FROM leases WHERE id = ?', id)) > 0,
	};
}

/** Does nothing if its holder has renewed it since it was read. */
export async function breakLease(tx: Transaction, { id, beat }: LeaseRow): Promise<void> {
	await tx.run('DELETE FROM leases WHERE id = ? AND beat = ?', id, beat);
}
