import { sha256 } from '../../../core/json';
import { audit, COMMAND_LINE } from '../audit/log';
import { first, insert, type Reader, type Sql } from '../store/database';
import { isoTime, newId, newSecret } from '../store/ids';

export const ROLES = ['agent', 'approver', 'worker'] as const;
export type Role = (typeof ROLES)[number];
export const ENVIRONMENTS = ['production', 'staging', 'development'] as const;

/** Records belong to the name, so a new key with the same name takes over from an old one. */
export type Caller = { name: string; role: Role; environment?: string | null };
type KeyRow = Caller & { id: string; created_at: number; revoked_at: number | null };

export async function createKey(tx: Sql, caller: Caller): Promise<{ id: string; key: string }> {
	const id = newId('key');
	const key = newSecret('hk');
	// 256 random bits cannot be guessed, so a fast hash is enough.
	await insert(tx, 'api_keys', { id, ...caller, hash: sha256(key), created_at: Date.now() });
	const { name: requester, ...facts } = caller;
	await audit(tx, { type: 'key.created', actor: COMMAND_LINE, requester, record_id: id, facts });
	return { id, key };
}

/** The key's, never the request's. */
export function environmentOf(caller: Caller): string {
	return caller.environment ?? 'production';
}

export function findCaller(reader: Reader, key: string): Promise<Caller | undefined> {
	const text = 'SELECT name, role, environment FROM api_keys WHERE hash = ? AND revoked_at IS NULL';
	return first<Caller>(reader, text, sha256(key));
}

export async function hasActiveKey(reader: Reader): Promise<boolean> {
	return Boolean(await first(reader, 'SELECT id FROM api_keys WHERE revoked_at IS NULL LIMIT 1'));
}

export async function listKeys(reader: Reader): Promise<object[]> {
	const rows = await reader.all<KeyRow>(
		'SELECT id, name, role, environment, created_at, revoked_at FROM api_keys ORDER BY id',
	);
	return rows.map((row) => ({
		...row,
		created_at: isoTime(row.created_at),
		revoked_at: isoTime(row.revoked_at),
	}));
}

export async function revokeKeys(tx: Sql, idOrName: string): Promise<number> {
	const text = 'SELECT id, name, role FROM api_keys WHERE ? IN (id, name) AND revoked_at IS NULL';
	const keys = await tx.all<KeyRow>(text, idOrName);
	for (const { id, name, role } of keys) {
		await tx.run('UPDATE api_keys SET revoked_at = ? WHERE id = ?', Date.now(), id);
		const about = { requester: name, record_id: id, facts: { role } };
		await audit(tx, { type: 'key.revoked', actor: COMMAND_LINE, ...about });
	}
	return keys.length;
}
