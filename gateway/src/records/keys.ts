import { sha256 } from '../../../core/json';
import { isoTime, now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { newId, newSecret } from '../platform/ids';
import type { Caller } from '../policy/caller';
import { audit, COMMAND_LINE } from './audit/entries';
import { readmitApprover } from './removedApprovers';
import { insertRow } from './rows';

export type KeyRow = Caller & {
	id: string;
	created_at: number;
	revoked_at: number | null;
	used_at: number | null;
};

/** In SQL, `ownerOf` for the key `k`. */
export const KEY_OWNER = "(k.name || coalesce('\t' || nullif(k.environment, 'production'), ''))";

export async function createKey(
	tx: Transaction,
	caller: Omit<Caller, 'isRemote'>,
	actor = COMMAND_LINE,
): Promise<{ id: string; key: string }> {
	const id = newId('key');
	const key = newSecret('hk');
	// 256 random bits cannot be guessed, so a fast hash is enough.
	await insertRow(tx, 'api_keys', { id, ...caller, hash: sha256(key), created_at: now() });
	tx.remembered.clear();
	if (caller.role === 'approver') await readmitApprover(tx, caller.name);
	const { name: requester, ...details } = caller;
	audit(tx, { type: 'key.created', actor, requester, record_id: id, facts: details });
	return { id, key };
}

export function findKey(reader: Reader, key: string): Promise<KeyRow | undefined> {
	const text =
		'SELECT id, name, role, environment, used_at FROM api_keys WHERE hash = ? AND revoked_at IS NULL';
	return first<KeyRow>(reader, text, sha256(key));
}

export async function markKeyUsed(tx: Transaction, id: string): Promise<void> {
	await tx.run('UPDATE api_keys SET used_at = ? WHERE id = ?', now(), id);
}

export async function hasActiveKey(reader: Reader): Promise<boolean> {
	return Boolean(await first(reader, 'SELECT id FROM api_keys WHERE revoked_at IS NULL LIMIT 1'));
}

/** A key that replaces another under the same name keeps its authority alive. */
export async function hasKeyNamed(reader: Reader, { name, role }: Caller): Promise<boolean> {
	const text = `SELECT id FROM api_keys k WHERE ${KEY_OWNER} = ? AND role = ? AND revoked_at IS NULL LIMIT 1`;
	return !!(await first(reader, text, name, role));
}

export function listApproverKeys(
	reader: Reader,
): Promise<Array<Pick<KeyRow, 'id' | 'name' | 'revoked_at'>>> {
	return reader.all("SELECT id, name, revoked_at FROM api_keys WHERE role = 'approver'");
}

export function readKeys(reader: Reader): Promise<KeyRow[]> {
	return reader.all<KeyRow>(
		'SELECT id, name, role, environment, created_at, revoked_at, used_at FROM api_keys ORDER BY id',
	);
}

export async function listKeys(reader: Reader): Promise<object[]> {
	return (await readKeys(reader)).map((row) => ({
		...row,
		created_at: isoTime(row.created_at),
		revoked_at: isoTime(row.revoked_at),
		used_at: isoTime(row.used_at),
	}));
}

/** Gives how many were revoked. */
export async function revokeKeys(
	tx: Transaction,
	idOrName: string,
	actor = COMMAND_LINE,
): Promise<number> {
	const text = `UPDATE api_keys SET revoked_at = ? WHERE ? IN (id, name) AND revoked_at IS NULL
		RETURNING id, name, role`;
	const keys = await tx.all<KeyRow>(text, now(), idOrName);
	tx.remembered.clear();
	for (const { id, name, role } of keys) {
		const about = { requester: name, record_id: id, facts: { role } };
		audit(tx, { type: 'key.revoked', actor, ...about });
	}
	return keys.length;
}
