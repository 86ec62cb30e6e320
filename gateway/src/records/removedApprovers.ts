import { foldName } from '../../../core/action';
import type { Reader, Transaction } from '../platform/database/database';
import { audit } from './audit/entries';
import { insertRow } from './rows';

/** Folded names. They are kept because a link to Telegram in the config would outlast a removal. */
export async function listRemovedApprovers(reader: Reader): Promise<string[]> {
	return (await reader.all<{ name: string }>('SELECT name FROM removed_approvers')).map(
		({ name }) => name,
	);
}

export async function markApproverRemoved(
	tx: Transaction,
	name: string,
	actor: string,
): Promise<void> {
	await insertRow(tx, 'removed_approvers', { name: foldName(name) });
	audit(tx, { type: 'approver.removed', actor, requester: name });
}

export async function readmitApprover(tx: Transaction, name: string): Promise<void> {
	await tx.run('DELETE FROM removed_approvers WHERE name = ?', foldName(name));
}
