import {
	first,
	type Database,
	type Reader,
	type Transaction,
} from '../../platform/database/database';
import { insertRows } from '../rows';
import { entryHash, START, type EntryRow, type Head, type Link } from './chain';

type Unchained = Omit<EntryRow, 'seq' | 'hash'>;
type Waiting = Omit<Link, 'seq' | 'hash'> & { id: number };

const COVERED = 'at, type, actor, requester, route, correlation_id, record_id, facts, payload_hash';
const MOST_AT_ONCE = 2000;

/** The hashes at both ends of the latest unbroken run of entries that this process has chained. */
export const ownRun = { from: '', to: '' };

export async function readHead(reader: Reader): Promise<Head> {
	const text = 'SELECT seq, hash FROM audit_entries ORDER BY seq DESC LIMIT 1';
	return (await first<Head>(reader, text)) ?? START;
}

/** Gives each entry its place and hash at the end of the chain. */
async function link<Entry extends Omit<Link, 'seq' | 'hash'>>(
	tx: Transaction,
	entries: Entry[],
): Promise<Array<Entry & Head>> {
	let head = await readHead(tx);
	if (ownRun.to !== head.hash) ownRun.from = head.hash;
	const linked = entries.map((entry) => {
		const row = { seq: head.seq + 1, hash: '', ...entry };
		row.hash = entryHash(head, row);
		return (head = row);
	});
	ownRun.to = head.hash;
	return linked;
}

/** The chain has one end. On PostgreSQL entries wait beside it, so that no action waits for another. */
export async function appendEntries(tx: Transaction, entries: Unchained[]): Promise<void> {
	if (tx.dialect === 'postgres') return insertRows(tx, 'audit_unchained', entries);
	return insertRows(tx, 'audit_entries', await link(tx, entries));
}

export async function countUnchained(reader: Reader): Promise<number> {
	return (
		(await first<{ count: number }>(reader, 'SELECT count(*) AS count FROM audit_unchained'))
			?.count ?? 0
	);
}

/** Moves the oldest waiting entries into the chain. True if more may wait. */
export async function chainSome(tx: Transaction): Promise<boolean> {
	if (tx.dialect !== 'postgres') return false;
	await tx.lock('audit');
	const waiting = await tx.all<Waiting>(
		`SELECT id, ${COVERED} FROM audit_unchained ORDER BY id LIMIT ${MOST_AT_ONCE}`,
	);
	if (waiting.length === 0) return false;
	const places = (await link(tx, waiting)).map(({ id, seq, hash }) => ({ id, seq, hash }));
	const text = `WITH moved AS (
			DELETE FROM audit_unchained u USING json_to_recordset(?) AS p (id BIGINT, seq BIGINT, hash TEXT)
			WHERE u.id = p.id RETURNING p.seq, p.hash, ${COVERED}, salt, payload)
		INSERT INTO audit_entries (seq, hash, ${COVERED}, salt, payload) SELECT * FROM moved ORDER BY seq`;
	await tx.run(text, JSON.stringify(places));
	return waiting.length === MOST_AT_ONCE;
}

/** Call it before reading the log, to find everything there that is committed. */
export async function chainEntries({ db }: { db: Database }): Promise<void> {
	if (db.dialect !== 'postgres' || !(await first(db, 'SELECT id FROM audit_unchained LIMIT 1')))
		return;
	while (await db.transaction(chainSome));
}
