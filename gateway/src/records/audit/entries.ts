import { randomUUID } from 'node:crypto';
import { routeOf, type HermesAction } from '../../../../core/action';
import type { Json, JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { Reader, Transaction } from '../../platform/database/database';
import { environmentOf, environmentOfOwner, plainName, type Caller } from '../../policy/caller';
import { bytesOf, CHUNK_BYTES, listOfValues, readChunk, type Chunk } from '../pages';
import { appendEntries } from './append';
import { payloadHash, type EntryRow, type Link } from './chain';

type NewEntry = {
	type: string;
	actor: string;
	requester?: string | null;
	route?: string | null;
	correlation_id?: string | null;
	record_id?: string | null;
	/** Small, and kept for ever. */
	facts?: JsonObject;
	/** Can be purged. */
	payload?: Json;
};

export type Entry = Omit<EntryRow, 'facts' | 'payload' | 'payload_hash' | 'salt' | 'hash'> & {
	facts: JsonObject;
	payload: Json | undefined;
};

/** The actor for a command that anyone with access to the database can run. */
export const COMMAND_LINE = 'cli';

/** Escaped, this many characters still fit a PostgreSQL index. */
const LONGEST_LABEL = 256;

/** Escaped as in JSON, because a TEXT column cannot hold a NUL or half a surrogate pair. */
export function storedLabel(text: string): string {
	return JSON.stringify(text.slice(0, LONGEST_LABEL)).slice(1, -1);
}

export function readLabel(stored: string): string {
	return stored.includes('\\') ? JSON.parse(`"${stored}"`) : stored;
}

/** Adds one entry, which stands or falls with the caller's transaction. */
export function audit(tx: Transaction, entry: NewEntry): void {
	const payload = entry.payload === undefined ? null : JSON.stringify(entry.payload);
	const salt = randomUUID();
	const environment = environmentOfOwner(entry.requester ?? '');

	tx.beforeCommit(appendEntries, {
		at: now(),
		type: entry.type,
		actor: storedLabel(plainName(entry.actor)),
		requester: entry.requester ? storedLabel(plainName(entry.requester)) : null,
		route: entry.route ? storedLabel(entry.route) : null,
		correlation_id: entry.correlation_id ? storedLabel(entry.correlation_id) : null,
		record_id: entry.record_id ? storedLabel(entry.record_id) : null,
		facts: JSON.stringify({ ...entry.facts, ...(environment !== 'production' && { environment }) }),
		payload_hash: payload && payloadHash(salt, payload),
		salt: payload && salt,
		payload,
	});
}

/** Writes a request to the audit trail, with what `policy replay` needs to judge it again. */
export function auditRequest(
	tx: Transaction,
	type: string,
	caller: Caller,
	action: HermesAction & { facts?: JsonObject },
	facts: JsonObject,
	recordId?: string,
): void {
	audit(tx, {
		type,
		actor: caller.name,
		requester: caller.name,
		route: routeOf(action),
		correlation_id: action.correlation_id,
		record_id: recordId,
		facts: { environment: environmentOf(caller), ...facts },
		payload: action,
	});
}

/** Without the payloads, which the chain covers by their hashes. */
export function readLinks(
	reader: Reader,
	afterSeq: number,
	lastSeq: number,
	limit: number,
): Promise<Link[]> {
	const text = `SELECT seq, at, type, actor, requester, route, correlation_id, record_id, facts,
		payload_hash, hash FROM audit_entries WHERE seq > ? AND seq <= ? ORDER BY seq LIMIT ?`;
	return reader.all<Link>(text, afterSeq, lastSeq, limit);
}

export function readRows(
	reader: Reader,
	afterSeq: number,
	limit: number,
): Promise<Chunk<EntryRow>> {
	const table = { name: 'audit_entries', key: 'seq', bytes: bytesOf('facts', 'payload') };
	return readChunk(reader, table, { where: 'seq > ?', values: [afterSeq], order: 'seq', limit });
}

export function entryOf(row: EntryRow): Entry {
	return {
		seq: row.seq,
		at: row.at,
		type: row.type,
		actor: readLabel(row.actor),
		requester: row.requester && readLabel(row.requester),
		route: row.route && readLabel(row.route),
		correlation_id: row.correlation_id && readLabel(row.correlation_id),
		record_id: row.record_id && readLabel(row.record_id),
		facts: JSON.parse(row.facts),
		payload: row.payload === null ? undefined : JSON.parse(row.payload),
	};
}

/** Oldest first, and fewer than the limit if they are large. */
export async function readEntries(
	reader: Reader,
	afterSeq: number,
	limit: number,
): Promise<Entry[]> {
	return (await readRows(reader, afterSeq, limit)).rows.map(entryOf);
}

/** In the order of the log. */
export async function findEntries(reader: Reader, seqs: number[]): Promise<Entry[]> {
	if (seqs.length === 0) return [];
	const [places, values] = listOfValues(seqs);
	return (
		await reader.all<EntryRow>(
			`SELECT * FROM audit_entries WHERE seq IN ${places} ORDER BY seq`,
			...values,
		)
	).map(entryOf);
}

/** The items a part at a time, each part with its entries, since all of those may not fit in memory. */
export async function* withEntries<Item>(
	reader: Reader,
	items: Item[],
	seqsOf: (item: Item) => number[],
): AsyncGenerator<[Item[], Entry[]]> {
	const seqsIn = (part: Item[]): number[] => [...new Set(part.flatMap(seqsOf))];
	const [places, values] = listOfValues(seqsIn(items));
	const text = `SELECT seq, ${bytesOf('payload')} AS bytes FROM audit_entries WHERE seq IN ${places}`;
	const measured = await reader.all<{ seq: number; bytes: number }>(text, ...values);
	const sizes = new Map(measured.map(({ seq, bytes }) => [seq, bytes]));
	let [start, total] = [0, 0];
	for (const [index, item] of items.entries()) {
		for (const seq of seqsOf(item)) total += sizes.get(seq) ?? 0;
		if (total < CHUNK_BYTES && index < items.length - 1) continue;
		const part = items.slice(start, index + 1);
		yield [part, await findEntries(reader, seqsIn(part))];
		[start, total] = [index + 1, 0];
	}
}

/** Newest first, and without the payloads, of which each may be a megabyte. */
export async function listEntries(
	reader: Reader,
	beforeSeq: number,
	limit: number,
): Promise<Entry[]> {
	const text = `SELECT seq, at, type, actor, requester, route, correlation_id, record_id, facts, NULL AS payload
		FROM audit_entries WHERE seq > 0 AND seq < ? ORDER BY seq DESC LIMIT ?`;
	return (await reader.all<EntryRow>(text, beforeSeq, limit)).map(entryOf);
}

export async function hasRestoreEntry(reader: Reader, correlationId: string): Promise<boolean> {
	const text =
		"SELECT seq FROM audit_entries WHERE type = 'gateway.restored' AND correlation_id = ?";
	return (await reader.all(text, storedLabel(correlationId))).length > 0;
}
