import { HermesError } from '../../../core/error';
import { won, type Transaction } from '../platform/database/database';
import { findApproval, findReadyToRun } from '../records/approvals/read';
import { approvedAction, requestedAction, requesterOf } from '../records/approvals/row';
import { spendApproval } from '../records/approvals/transitions';
import { failUnstarted } from '../records/executions/transitions';
import { isPaused } from '../records/pauses';
import { auditRefusal } from './assess';
import { whyRevoked } from './authorize';
import { reserve } from './execute';
import type { Gateway } from './gateway';
import { perform, type Reserved } from './perform';

async function reserveApproved(
	tx: Transaction,
	gateway: Gateway,
	id: string,
): Promise<Reserved | undefined> {
	const approval = await findApproval(tx, id);
	if (!approval || approval.execution_id || (await isPaused(tx))) return undefined;
	const caller = requesterOf(approval);
	const request = { ...requestedAction(approval), approval_id: id };
	const revoked = await whyRevoked(tx, caller);
	if (revoked) await auditRefusal(tx, gateway, caller, request, revoked);
	const reserved = revoked ?? (await reserve(tx, gateway, caller, request));
	if (reserved instanceof HermesError) {
		const { fingerprint, rule } = approval;
		const basis = { fingerprint, approval_id: id, rule, can_settle: 0, destination: null } as const;
		const failed = await failUnstarted(
			tx,
			gateway,
			caller,
			approvedAction(approval),
			basis,
			reserved,
		);
		won(await spendApproval(tx, approval, failed));
	} else if ('prepared' in reserved) {
		return reserved;
	} else if (reserved.status !== 'running') {
		// Its idempotency key has run in the meantime, and that outcome stands.
		await spendApproval(tx, approval, reserved);
	}
	return undefined;
}

/** Starts the approved actions that the gateway was asked to run, in the order of approval. */
export async function runApproved(gateway: Gateway): Promise<void> {
	if (await isPaused(gateway.db)) return;
	for (const { id } of await findReadyToRun(gateway.db)) {
		const reserved = await gateway.db.transaction((tx) => reserveApproved(tx, gateway, id));
		// Not awaited, so that a slow service holds up no other.
		if (reserved) void perform(gateway, reserved);
	}
}
