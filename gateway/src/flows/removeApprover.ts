import { foldName } from '../../../core/action';
import { findPartlyApproved } from '../records/approvals/read';
import { votersOf } from '../records/approvals/row';
import { withdrawVotes } from '../records/approvals/transitions';
import { readApprovers } from '../records/approvers';
import { revokeTokensOf } from '../records/approverTokens';
import { COMMAND_LINE } from '../records/audit/entries';
import { listApproverKeys, revokeKeys } from '../records/keys';
import { markApproverRemoved } from '../records/removedApprovers';
import type { Gateway } from './gateway';

/** Ends a person's sessions, links, approver keys and open votes. False if nobody has the name. */
export function removeApprover(gateway: Gateway, name: string): Promise<boolean> {
	const person = foldName(name);
	return gateway.db.transaction(async (tx) => {
		const { current } = await readApprovers(tx, gateway);
		const hasVoted = (await findPartlyApproved(tx))
			.flatMap(votersOf)
			.map(foldName)
			.includes(person);
		if (!current.has(person) && !hasVoted) return false;
		await revokeTokensOf(tx, name);
		for (const key of await listApproverKeys(tx))
			if (foldName(key.name) === person) await revokeKeys(tx, key.id);
		await markApproverRemoved(tx, name);
		await withdrawVotes(tx, name, COMMAND_LINE);
		return true;
	});
}
