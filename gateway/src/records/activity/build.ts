import { first, type Reader, type Transaction } from '../../platform/database/database';
import { readEntries, withEntries, type Entry } from '../audit/entries';
import { listOfValues } from '../pages';
import { insertRows } from '../rows';
import { countRow, storeTally, type Tally } from './counts';
import {
	applyEntry,
	approvalIdIn,
	executionIdIn,
	isReplayedRepeat,
	rowStartedBy,
	startsAction,
	requestKeyOf,
	type ActivityRow,
} from './row';
import { storeWords, wordsFor } from './words';

// Activity is made from the audit log afterwards, so it costs an action nothing, and reaches back as far.

const ENTRIES_AT_ONCE = 400;
const LOCK = 'activity';

const UPSERT = `ON CONFLICT (seq) DO UPDATE SET ${[
	'status',
	'rule',
	'people',
	'is_edited',
	'asked_at',
	'waited_ms',
	'approval_id',
	'execution_id',
	'batch_id',
	'request_key',
	'payload_seq',
	'seqs',
]
	.map((column) => `${column} = excluded.${column}`)
	.join()}`;

export async function readProgress(reader: Reader): Promise<number> {
	return (await first<{ seq: number }>(reader, 'SELECT seq FROM activity_progress'))?.seq ?? 0;
}

function keysOfRow({ approval_id, execution_id, request_key }: ActivityRow): string[] {
	return [approval_id, execution_id, request_key].filter((key) => key !== null);
}

/** The rows that these entries may belong to, by each of their keys. Of several, the latest. */
async function earlierRows(tx: Transaction, entries: Entry[]): Promise<Map<string, ActivityRow>> {
	const started = new Set(
		entries.filter(({ type }) => type === 'execution.started').map(({ record_id }) => record_id),
	);
	const keys = {
		approval_id: entries.map(approvalIdIn),
		execution_id: entries.map(executionIdIn).filter((id) => !started.has(id ?? null)),
		request_key: entries.map(requestKeyOf),
	};
	const rows = new Map<number, ActivityRow>();
	for (const [column, given] of Object.entries(keys)) {
		const wanted = [...new Set(given)].filter((key) => key !== undefined);
		if (wanted.length === 0) continue;
		const [places, values] = listOfValues(wanted);
		const text = `SELECT * FROM activity WHERE seq IN (SELECT max(seq) FROM activity WHERE ${column} IN ${places} GROUP BY ${column})`;
		for (const row of await tx.all<ActivityRow>(text, ...values)) rows.set(row.seq, row);
	}
	const inOrder = [...rows.values()].sort((one, other) => one.seq - other.seq);
	return new Map(inOrder.flatMap((row) => keysOfRow(row).map((key) => [key, row] as const)));
}

function rowContinuedBy(entry: Entry, known: Map<string, ActivityRow>): ActivityRow | undefined {
	const named = known.get(executionIdIn(entry) ?? '') ?? known.get(approvalIdIn(entry) ?? '');
	if (named || entry.facts.would || !startsAction(entry)) return named;
	const tried = known.get(requestKeyOf(entry) ?? '');
	return tried?.status === 'approval_required' || tried?.status === 'paused' ? tried : undefined;
}

/** The log does not say which batch a request is in. */
async function addBatches(tx: Transaction, rows: ActivityRow[]): Promise<void> {
	const asked = rows.filter(({ approval_id, batch_id }) => approval_id && !batch_id);
	if (asked.length === 0) return;
	const [places, values] = listOfValues(asked.map(({ approval_id }) => approval_id));
	const text = `SELECT id, batch_id FROM approvals WHERE id IN ${places}`;
	const found = await tx.all<{ id: string; batch_id: string | null }>(text, ...values);
	const batches = new Map(found.map(({ id, batch_id }) => [id, batch_id]));
	for (const row of asked) row.batch_id = batches.get(row.approval_id ?? '') ?? null;
}

async function index(tx: Transaction, rows: ActivityRow[], atHand: Entry[]): Promise<void> {
	const seqsOf = ({ payload_seq, seq }: ActivityRow): number[] => [...new Set([payload_seq, seq])];
	const known = new Map(atHand.map(({ seq, payload }) => [seq, payload]));
	const missing = (row: ActivityRow): number[] => seqsOf(row).filter((seq) => !known.has(seq));
	for await (const [part, entries] of withEntries(tx, rows, missing)) {
		const read = new Map(entries.map(({ seq, payload }) => [seq, payload]));
		const words = part.map((row) => ({
			seq: row.seq,
			words: wordsFor(
				row,
				seqsOf(row).map((seq) => known.get(seq) ?? read.get(seq)),
			),
		}));
		await storeWords(tx, words);
	}
}

/** Takes in the next entries of the audit log. False if there were none. */
export async function extendActivity(tx: Transaction): Promise<boolean> {
	await tx.lock(LOCK);
	const entries = await readEntries(tx, await readProgress(tx), ENTRIES_AT_ONCE);
	if (entries.length === 0) return false;
	const known = await earlierRows(tx, entries);
	const changed = new Set<ActivityRow>();
	const tally: Tally = new Map();
	for (const entry of entries) {
		const isRepeat = isReplayedRepeat(entry);
		const earlier = isRepeat ? undefined : rowContinuedBy(entry, known);
		const row = earlier ?? (isRepeat || startsAction(entry) ? rowStartedBy(entry) : undefined);
		if (!row) continue;
		if (earlier && !changed.has(row)) countRow(tally, row, -1);
		applyEntry(row, entry);
		changed.add(row);
		for (const key of keysOfRow(row)) known.set(key, row);
	}
	const rows = [...changed].sort((one, other) => one.seq - other.seq);
	for (const row of rows) countRow(tally, row, 1);
	await addBatches(tx, rows);
	await insertRows(tx, 'activity', rows, UPSERT);
	await index(tx, rows, entries);
	await storeTally(tx, tally);
	await insertRows(
		tx,
		'activity_progress',
		[{ id: 1, seq: entries[entries.length - 1].seq }],
		'ON CONFLICT (id) DO UPDATE SET seq = excluded.seq',
	);
	return true;
}

/** Call it once the payloads of these entries are gone. */
export async function forgetWords(tx: Transaction, from: number, through: number): Promise<void> {
	await tx.lock(LOCK);
	const text = `SELECT * FROM activity WHERE seq >= ? AND seq <= ?
		UNION SELECT * FROM activity WHERE payload_seq <> seq AND payload_seq >= ? AND payload_seq <= ? ORDER BY seq`;
	await index(tx, await tx.all<ActivityRow>(text, from, through, from, through), []);
	// It is a hash of the payload, by which a guess could be checked.
	await tx.run(
		'UPDATE activity SET request_key = NULL WHERE seq >= ? AND seq <= ? AND request_key IS NOT NULL',
		from,
		through,
	);
}
