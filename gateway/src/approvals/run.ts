import { HermesError } from '../../../core/error';
import { refusalOutcome } from '../../../core/result';
import { reserve } from '../actions/execute';
import { wakeWaiters } from '../events/waits';
import { perform, type Reserved } from '../executions/perform';
import { recordAttempt, recordOutcome } from '../executions/record';
import type { Gateway } from '../gateway';
import { pausedSince } from '../policy/pause';
import { first, update, type Sql } from '../store/database';
import { requesterOf, requestedAction, approvedAction, type ApprovalRow } from './record';

const READY = `SELECT * FROM approvals
	WHERE status = 'approved' AND on_approval = 'execute' AND execution_id IS NULL`;

async function reserveApproved(
	tx: Sql,
	gateway: Gateway,
	id: string,
): Promise<Reserved | undefined> {
	const approval = await first<ApprovalRow>(tx, `${READY} AND id = ?`, id);
	if (!approval || (await pausedSince(tx))) return undefined;
	const caller = requesterOf(approval);
	const reserved = await reserve(tx, gateway, caller, {
		...requestedAction(approval),
		approval_id: id,
	});
	if (reserved instanceof HermesError) {
		// Nobody is there to be told of the refusal, so it is kept as a failed execution.
		const action = { ...approvedAction(approval), idempotency_key: undefined };
		const execution = await recordAttempt(tx, caller, action, {
			fingerprint: approval.fingerprint,
			approval_id: id,
			rule: approval.rule,
			can_settle: 0,
		});
		await update(tx, 'approvals', approval, { execution_id: execution.id });
		await recordOutcome(tx, gateway, execution, { ...refusalOutcome(reserved), status: 'failed' });
	} else if ('prepared' in reserved) {
		return reserved;
	} else if (reserved.status !== 'running') {
		// Its idempotency key has run in the meantime, and that outcome stands.
		await update(tx, 'approvals', approval, { execution_id: reserved.id });
		await wakeWaiters(tx, id);
	}
	return undefined;
}

/** Starts the approved actions that the gateway was asked to run, in the order of approval. */
export async function runApproved(gateway: Gateway): Promise<void> {
	if (await pausedSince(gateway.db)) return;
	for (const { id } of await gateway.db.all<ApprovalRow>(
		`${READY} ORDER BY decided_at LIMIT 100`,
	)) {
		const reserved = await gateway.db.transaction((tx) => reserveApproved(tx, gateway, id));
		// Not awaited, so that a slow service holds up no other.
		if (reserved) void perform(gateway, reserved);
	}
}
