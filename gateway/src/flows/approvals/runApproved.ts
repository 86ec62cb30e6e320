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
	type ApprovalRow,
} from '../../records/approvals/row';
import { spendApproval } from '../../records/approvals/transitions';
import { postponeRun } from '../../records/approvals/upkeep';
import { failUnstarted, type Basis } from '../../records/executions/transitions';
import { isPaused } from '../../records/pauses';
import { isOvertaken } from '../../records/turns';
import { decide } from '../actions/decide';
import { gather } from '../actions/gather';
import { LOOKUP_FAILED, type LookedUp } from '../actions/lookUp';
import { perform, type Reserved } from '../actions/perform';
import { requestFor, type ActionRequest } from '../actions/read';
import { record } from '../actions/record';
import { whyNotRun } from '../actions/reply';
import { OVERTAKEN, withLookups } from '../actions/submit';
import { LONGEST_WAIT_MS } from '../actions/turns';
import type { Gateway } from '../gateway';
import { whyRevoked } from '../people/identify';

const LOOKUP_PACE: Pace = { shortestMs: 1000, share: 1 / 4, longestMs: 5 * 60_000 };

async function reserveApproved(
	tx: Transaction,
	gateway: Gateway,
	request: ActionRequest,
	lookedUp: LookedUp | undefined,
): Promise<Reserved | undefined> {
	const { caller } = request;
	const gathered = await gather(tx, gateway, request, lookedUp);
	const { approval, isPaused } = gathered;
	if (!approval || approval instanceof HermesError || approval.execution_id || isPaused)
		return undefined;
	const known = { ...gathered, revoked: await whyRevoked(tx, caller) };
	const decision = decide(gateway, known);
	const recorded = await record(tx, gateway, known, decision);
	if (decision.kind === 'run') return recorded as Reserved;
	if (decision.kind === 'replay') {
		// Its idempotency key or the same action has run in the meantime, and that outcome stands.
		if (decision.execution.status !== 'running')
			await spendApproval(tx, gateway, approval, decision.execution);
		return undefined;
	}
	if ('wasReopened' in recorded) return undefined;
	const refusal = whyNotRun(gateway, known, decision);
	const waited = now() - (approval.decided_at ?? 0);
	if (refusal.code === LOOKUP_FAILED && waited < gateway.config.approvals.expire_after) {
		await postponeRun(tx, approval, backoffMs(LOOKUP_PACE, waited));
		return undefined;
	}
	const { id, fingerprint, rule } = approval;
	const basis: Basis = {
		fingerprint,
		content_key: null,
		approval_id: id,
		approval: JSON.stringify(receiptOf(approval)),
		rule,
		can_settle: 0,
		destination: null,
	};
	const failed = await failUnstarted(tx, gateway, caller, approvedAction(approval), basis, refusal);
	won(await spendApproval(tx, gateway, approval, failed));
	// The next step of its plan, if there is one, can now be ended too.
	gateway.wake();
	return undefined;
}

async function start(gateway: Gateway, approval: ApprovalRow): Promise<void> {
	const action = { ...requestedAction(approval), approval_id: approval.id };
	const request = requestFor(gateway, requesterOf(approval), action);
	await withLookups(gateway, request, true, async (lookedUp) => {
		const reserved = await gateway.db.transaction(async (tx) =>
			(await isOvertaken(tx, lookedUp?.turns))
				? OVERTAKEN
				: reserveApproved(tx, gateway, request, lookedUp),
		);
		if (!reserved || reserved === OVERTAKEN) return reserved;
		const performing = perform(gateway, reserved).then(gateway.wake);
		// Only a turn on a record lasts until the outcome. Otherwise a slow service would hold up the others.
		return lookedUp && performing;
	});
}

/** Starts the approved actions that the gateway was asked to run, in the order of approval. */
export async function runApproved(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	if (await isPaused(db)) return;
	for (const { id } of await findReadyToRun(db)) {
		const approval = await findApproval(db, id);
		if (!approval || (approval.retry_at ?? 0) > now()) continue;
		const lookups = lookupsFor(gateway.config.policy, routeOf(requestedAction(approval)));
		const longestMs = lookups.reduce((total, { timeout }) => total + timeout, LONGEST_WAIT_MS);
		if (lookups.length === 0) await start(gateway, approval);
		// Put off for as long as its lookups can take, which then hold up no other action.
		else if (await db.transaction((tx) => postponeRun(tx, approval, longestMs)))
			start(gateway, approval).catch((error: unknown) =>
				logFailure(gateway, error, { approval_id: id }, 'An approved action was not started'),
			);
	}
}
