import { foldName } from '../../../core/action';
import { sha256 } from '../../../core/json';
import { isoTime, now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { newSecret } from '../platform/ids';
import type { Caller } from '../policy/caller';
import { audit } from './audit/entries';
import { readmitApprover } from './removedApprovers';
import { insertRow } from './rows';

const DAY = 24 * 60 * 60 * 1000;
export const LIFETIME = { invitation: 3 * DAY, session: 30 * DAY };
type Kind = keyof typeof LIFETIME;

async function issue(
	tx: Transaction,
	kind: Kind,
	name: string,
	token = newSecret(kind),
): Promise<string> {
	await tx.run('DELETE FROM approver_tokens WHERE expires_at <= ?', now());
	const row = { hash: sha256(token), kind, name, expires_at: now() + LIFETIME[kind] };
	await insertRow(tx, 'approver_tokens', row);
	return token;
}

export async function invite(tx: Transaction, name: string, actor: string): Promise<string> {
	audit(tx, { type: 'approver.invited', actor, requester: name });
	await readmitApprover(tx, name);
	return issue(tx, 'invitation', name);
}

/** For a link in an email. It lets nobody in who is not an approver already. */
export function issueLink(tx: Transaction, name: string): Promise<string> {
	return issue(tx, 'invitation', name);
}

export async function findApprover(
	reader: Reader,
	kind: Kind,
	token: string,
): Promise<Caller | undefined> {
	const text = 'SELECT name FROM approver_tokens WHERE hash = ? AND kind = ? AND expires_at > ?';
	const row = await first<{ name: string }>(reader, text, sha256(token), kind, now());
	return row && { name: row.name, role: 'approver' };
}

export function revokeToken(tx: Transaction, token: string): Promise<number> {
	return tx.run('DELETE FROM approver_tokens WHERE hash = ?', sha256(token));
}

/**
 * Uses up the invitation, and gives a session's token for it. The token follows from a secret of the
 * browser's too, so that a second tap, whose answer is the one that arrives, gets the same session.
 */
export async function acceptInvitation(
	tx: Transaction,
	token: string,
	browserSecret: string,
): Promise<string | undefined> {
	const session = `session_${sha256(JSON.stringify([token, browserSecret]))}`;
	const approver = await findApprover(tx, 'invitation', token);
	if (!approver || (await revokeToken(tx, token)) === 0)
		return (await findApprover(tx, 'session', session)) && session;
	audit(tx, { type: 'approver.signed_in', actor: approver.name });
	return issue(tx, 'session', approver.name, session);
}

type TokenRow = { hash: string; kind: Kind; name: string; expires_at: number };

export function listLiveTokens(reader: Reader): Promise<TokenRow[]> {
	return reader.all<TokenRow>(
		'SELECT * FROM approver_tokens WHERE expires_at > ? ORDER BY name',
		now(),
	);
}

/** Everyone who is signed in or holds a link that still works. */
export async function listApprovers(reader: Reader): Promise<object[]> {
	const tokens = await listLiveTokens(reader);
	return [...new Set(tokens.map(({ name }) => foldName(name)))].map((person) => {
		const own = tokens.filter(({ name }) => foldName(name) === person);
		return {
			name: own[0].name,
			sessions: own.filter(({ kind }) => kind === 'session').length,
			open_invitations: own.filter(({ kind }) => kind === 'invitation').length,
			access_until: isoTime(Math.max(...own.map(({ expires_at }) => expires_at))),
		};
	});
}

/** Under any spelling of the name. */
export async function revokeTokensOf(tx: Transaction, person: string): Promise<void> {
	const own = (await listLiveTokens(tx)).filter(({ name }) => foldName(name) === foldName(person));
	for (const { hash } of own) await tx.run('DELETE FROM approver_tokens WHERE hash = ?', hash);
}
