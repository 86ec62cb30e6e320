import type { Gateway } from '../gateway';
import { update } from '../store/database';
import { announce, auditApproval } from './announce';
import type { ApprovalRow } from './record';

const DUE = `SELECT * FROM approvals WHERE execution_id IS NULL AND status = 'pending' AND expires_at <= ?
	UNION ALL SELECT * FROM approvals
	WHERE execution_id IS NULL AND status = 'approved' AND on_approval IS NULL AND expires_at <= ?
		AND NOT EXISTS (SELECT 1 FROM pauses)
	LIMIT 200`;

/** Writes down what has expired, so that lists can filter on it and waiting workflows go on. */
export async function expireApprovals(gateway: Gateway): Promise<void> {
	const now = Date.now();
	while ((await gateway.db.all(DUE, now, now)).length > 0) {
		await gateway.db.transaction(async (tx) => {
			for (const approval of await tx.all<ApprovalRow>(DUE, now, now)) {
				const expired = await update(tx, 'approvals', approval, { status: 'expired' });
				await auditApproval(tx, 'approval.expired', 'gateway', expired);
				await announce(tx, gateway, 'approval.expired', expired);
			}
		});
	}
}
