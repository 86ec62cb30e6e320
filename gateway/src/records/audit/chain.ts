import { sha256 } from '../../../../core/json';

/** An entry as it is stored, hashed and exported. */
export type EntryRow = {
	seq: number;
	at: number;
	type: string;
	actor: string;
	requester: string | null;
	route: string | null;
	correlation_id: string | null;
	record_id: string | null;
	facts: string;
	payload_hash: string | null;
	/** Purged with the payload, so that a payload cannot be guessed from its hash. */
	salt: string | null;
	payload: string | null;
	hash: string;
};

/** The part of an entry that is never purged. */
export type Link = Omit<EntryRow, 'salt' | 'payload'>;

export type Head = Pick<EntryRow, 'seq' | 'hash'>;

export const START: Head = { seq: 0, hash: '' };

export function payloadHash(salt: string, payload: string): string {
	return sha256(JSON.stringify([salt, payload]));
}

export function entryHash(previous: Head, row: Omit<Link, 'hash'>): string {
	return sha256(
		JSON.stringify([
			previous.hash,
			row.seq,
			row.at,
			row.type,
			row.actor,
			row.requester,
			row.route,
			row.correlation_id,
			row.record_id,
			row.facts,
			row.payload_hash,
		]),
	);
}
