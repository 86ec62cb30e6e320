import { routeOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { backoffMs, type Pace } from '../../../../core/retry';
import { now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { logFailure } from '../../platform/log';
import { lookupsFor } from '../../policy/facts';
import { findApproval, findReadyToRun } from '../../records/approvals/read';
import {
	approvedAction,
	receiptOf,
	requestedAction,
	requesterOf,
} from '../../records/approvals/row';
import { spendApproval } from '../../records/approvals/transitions';
import { postponeRun } from '../../records/approvals/upkeep';
import { failUnstarted, type Basis } from '../../records/executions/transitions';
import { isPaused } from '../../records/pauses';
import { auditRefusal } from '../actions/assess';
import { whyRevoked } from '../actions/authorize';
import { reserve } from '../actions/execute';
import type { Gateway } from '../gateway';
import { LOOKUP_FAILED, researchedTransaction, type Research } from '../actions/lookUp';
import { perform, type Reserved } from '../actions/perform';

const LOOKUP_PACE: Pace = { shortestMs: 1000, share: 1 / 4, longestMs: 5 * 60_000 };

async function reserveApproved(
	tx: Transaction,
	gateway: Gateway,
	id: string,
	research: Research,
): Promise<Reserved | undefined> {
	const approval = await findApproval(tx, id);
	if (!approval || approval.execution_id || (await isPaused(tx))) return undefined;
	const caller = requesterOf(approval);
	const request = { ...requestedAction(approval), approval_id: id };
	const revoked = await whyRevoked(tx, caller);
	if (revoked) await auditRefusal(tx, gateway, caller, request, revoked, research);
	const admitted = revoked ?? (await reserve(tx, gateway, { caller, research }, request));
	if (!(admitted instanceof HermesError)) {
		if ('prepared' in admitted) return admitted;
		// Its idempotency key or a twin has run in the meantime, and that outcome stands.
		if (admitted.earlier.status !== 'running')
			await spendApproval(tx, gateway, approval, admitted.earlier);
		return undefined;
	}
	const waited = now() - (approval.decided_at ?? 0);
	if (admitted.code === LOOKUP_FAILED && waited < gateway.config.approvals.expire_after) {
		await postponeRun(tx, approval, backoffMs(LOOKUP_PACE, waited));
		return undefined;
	}
	const { fingerprint, rule } = approval;
	const basis: Basis = {
		fingerprint,
		repeat_key: null,
		approval_id: id,
		approval: JSON.stringify(receiptOf(approval)),
		rule,
		can_settle: 0,
		destination: null,
	};
	const failed = await failUnstarted(
		tx,
		gateway,
		caller,
		approvedAction(approval),
		basis,
		admitted,
	);
	won(await spendApproval(tx, gateway, approval, failed));
	// The next step of its plan, if there is one, can now be ended too.
	gateway.wake();
	return undefined;
}

async function start(gateway: Gateway, id: string): Promise<void> {
	const reserved = await researchedTransaction(gateway, (tx, research) =>
		reserveApproved(tx, gateway, id, research),
	);
	// Not awaited, so that a slow service holds up no other.
	if (reserved) void perform(gateway, reserved).then(gateway.wake);
}

/** Starts the approved actions that the gateway was asked to run, in the order of approval. */
export async function runApproved(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	if (await isPaused(db)) return;
	for (const { id } of await findReadyToRun(db)) {
		const approval = await findApproval(db, id);
		if (!approval || (approval.retry_at ?? 0) > now()) continue;
		const lookups = lookupsFor(gateway.config.policy, routeOf(requestedAction(approval)));
		const longestMs = lookups.reduce((total, { timeout }) => total + timeout, 0);
		if (lookups.length === 0) await start(gateway, id);
		// Put off for as long as its lookups can take, which then hold up no other action.
		else if (await db.transaction((tx) => postponeRun(tx, approval, longestMs)))
			start(gateway, id).catch((error: unknown) =>
				logFailure(gateway, error, { approval_id: id }, 'An approved action was not started'),
			);
	}
}
