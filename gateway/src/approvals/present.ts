import { fingerprintOf } from '../../../core/action';
import type { JsonObject } from '../../../core/json';
import type { Gateway } from '../gateway';
import type { Reader } from '../store/database';
import { isoTime } from '../store/ids';
import { outcomeOf } from './outcome';
import { demandsOn, shortfalls, votersOf } from './quorum';
import { approvedAction, referenceTo, requestedAction, statusOf, type ApprovalRow } from './record';

export async function presentApproval(
	gateway: Gateway,
	approval: ApprovalRow,
	reader: Reader = gateway.db,
): Promise<JsonObject> {
	const { id, requester, rule, on_approval, decided_by, comment, execution_id } = approval;
	const status = statusOf(approval);
	const approval_status = status === 'expired' ? 'pending' : status;
	return {
		id,
		status,
		requester,
		rule,
		on_approval,
		// Ready to be given to Execute Approved Action as it is.
		action: { ...approvedAction(approval), approval_id: id, approval_status },
		original_data: approval.edited_data ? requestedAction(approval).data : null,
		unused_fields: JSON.parse(approval.unused_fields) as string[],
		...referenceTo(gateway, approval),
		created_at: isoTime(approval.created_at),
		decided_at: isoTime(approval.decided_at),
		decided_by,
		approved_by: votersOf(approval),
		still_needs:
			status === 'pending' ? shortfalls(demandsOn(gateway, approval), votersOf(approval)) : [],
		fingerprint: fingerprintOf(approvedAction(approval)),
		comment,
		execution_id,
		outcome: await outcomeOf(reader, gateway, approval),
	};
}
