import { routeOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { backoffMs } from '../../../../core/retry';
import { monotonic, now } from '../../platform/clock';
import { won, type Transaction } from '../../platform/database/database';
import { logFailure } from '../../platform/log';
import { lookupsFor } from '../../policy/facts';
import { findApproval, findReadyToRun } from '../../records/approvals/read';
import {
	approvedAction,
	receiptOf,
	requestedAction,
	requesterOf,
	whyNotTaken,
	type ApprovalRow,
} from '../../records/approvals/row';
import { spendApproval } from '../../records/approvals/afterApproval';
import { postponeRun } from '../../records/approvals/upkeep';
import { isOpen } from '../../records/executions/row';
import { failUnstarted, type Basis } from '../../records/executions/transitions';
import { isPaused } from '../../records/pauses';
import { isOvertaken } from '../../records/turns';
import { serverOf } from '../../services/pace';
import { decide } from '../actions/decide';
import { gather } from '../actions/gather';
import { LOOKUP_FAILED, type LookedUp } from '../actions/lookUp';
import { perform, type Reserved } from '../actions/perform';
import { requestFor, type ActionRequest } from '../actions/read';
import { record } from '../actions/record';
import { whyNotRun } from '../actions/reply';
import { handlerFor, prepare } from '../actions/routeRegistry';
import { OVERTAKEN, withLookups } from '../actions/submit';
import { LONGEST_WAIT_MS } from '../actions/turns';
import type { Gateway } from '../gateway';
import { whyRevoked } from '../people/identify';
import { Lane, PATIENCE_MS } from './lanes';
import { RETRY_PACE } from './putBack';

/** Spends the approval on a failure, which tells whoever waits for it. */
async function giveUp(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	refusal: HermesError,
): Promise<undefined> {
	const { id, fingerprint, rule } = approval;
	const basis: Basis = {
		fingerprint,
		approval_id: id,
		approval: JSON.stringify(receiptOf(approval)),
		rule,
		can_settle: 0,
		destination: null,
	};
	const failed = await failUnstarted(
		tx,
		gateway,
		requesterOf(approval),
		approvedAction(approval),
		basis,
		refusal,
	);
	won(await spendApproval(tx, gateway, approval, failed));
	// The next step of its plan, if there is one, can now be ended too.
	gateway.wake();
	return undefined;
}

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
	const last = whyNotTaken(approval);
	if (last && approval.expires_at <= now()) {
		const message = `${last.message} It was tried until its approval expired.`;
		return giveUp(tx, gateway, approval, new HermesError(last.code, message, last.details));
	}
	const known = { ...gathered, revoked: await whyRevoked(tx, caller) };
	const decision = decide(gateway, known);
	const recorded = await record(tx, gateway, known, decision);
	if (decision.kind === 'run') return recorded as Reserved;
	if (decision.kind === 'replay') {
		// Its idempotency key or the same action has run in the meantime, and that outcome stands.
		if (!isOpen(decision.execution)) await spendApproval(tx, gateway, approval, decision.execution);
		return undefined;
	}
	if ('wasReopened' in recorded) return undefined;
	const refusal = whyNotRun(gateway, known, decision);
	const waited = now() - (approval.decided_at ?? 0);
	if (refusal.code === LOOKUP_FAILED && waited < gateway.config.approvals.expire_after) {
		await postponeRun(tx, approval, backoffMs(RETRY_PACE, waited));
		return undefined;
	}
	return giveUp(tx, gateway, approval, refusal);
}

/** Resolves once the action has ended. `onStart` is called when it is on disk as running. */
async function run(
	gateway: Gateway,
	approval: ApprovalRow,
	lane: Lane,
	onStart: () => void,
): Promise<void> {
	const action = { ...requestedAction(approval), approval_id: approval.id };
	const request = requestFor(gateway, requesterOf(approval), action);
	await withLookups(gateway, request, true, async (lookedUp) => {
		const reserved = await gateway.db.transaction(async (tx) =>
			(await isOvertaken(tx, lookedUp?.turns))
				? OVERTAKEN
				: reserveApproved(tx, gateway, request, lookedUp),
		);
		if (!reserved || reserved === OVERTAKEN) return reserved;
		onStart();
		const startedAt = monotonic();
		await perform(gateway, { ...reserved, retryWithinMs: PATIENCE_MS }, (outcome) =>
			lane.learn(outcome, monotonic() - startedAt),
		);
		return gateway.wake();
	});
}

/** Does not wait for the outcome, so that a slow service holds up no other. */
async function start(gateway: Gateway, approval: ApprovalRow, lane: Lane): Promise<void> {
	const lookups = lookupsFor(gateway.config.policy, routeOf(requestedAction(approval)));
	const longestMs = lookups.reduce((total, { timeout }) => total + timeout, LONGEST_WAIT_MS);
	// Put off for as long as its lookups can take, which then hold up no other action.
	if (
		lookups.length > 0 &&
		!(await gateway.db.transaction((tx) => postponeRun(tx, approval, longestMs)))
	)
		return;
	lane.running++;
	await new Promise<void>((started) => {
		if (lookups.length > 0) started();
		void run(gateway, approval, lane, started)
			.catch((error: unknown) =>
				logFailure(
					gateway,
					error,
					{ approval_id: approval.id },
					'An approved action was not started',
				),
			)
			.finally(() => {
				lane.running--;
				started();
			});
	});
}

async function serverFor(gateway: Gateway, approval: ApprovalRow): Promise<string> {
	const action = approvedAction(approval);
	const handler = await handlerFor(gateway.db, gateway, requesterOf(approval), routeOf(action));
	const prepared = prepare(handler, action);
	return prepared instanceof HermesError ? '' : serverOf(prepared.destination ?? '');
}

/** Gives the job that starts what the gateway was asked to run, in the order of approval and as each lane has room. */
export function approvedRunner(): (gateway: Gateway) => Promise<void> {
	const lanes = new Map<string, Lane>();
	/** The lane of each waiting approval, so that a long queue is not read again at each look. */
	let queued = new Map<string, Lane>();

	async function laneOf(gateway: Gateway, approval: ApprovalRow): Promise<Lane> {
		const server = await serverFor(gateway, approval);
		const name = `${approval.route} ${server}`;
		const lane = lanes.get(name) ?? new Lane(server);
		lanes.set(name, lane);
		return lane;
	}

	return async function runApproved(gateway) {
		const { db } = gateway;
		if (await isPaused(db)) return;
		const stillQueued = new Map<string, Lane>();
		const full = new Set<Lane>();
		// A lane stays full for the whole look, or a later action would overtake those that were passed over.
		const mustWait = (id: string, lane: Lane | undefined): boolean => {
			if (!lane || (!full.has(lane) && lane.hasRoom())) return false;
			full.add(lane);
			stillQueued.set(id, lane);
			return true;
		};
		for (const { id } of await findReadyToRun(db)) {
			if (mustWait(id, queued.get(id))) continue;
			const approval = await findApproval(db, id);
			if (!approval || (approval.retry_at ?? 0) > now()) continue;
			const lane = await laneOf(gateway, approval);
			if (!mustWait(id, lane)) await start(gateway, approval, lane);
		}
		queued = stillQueued;
		for (const [name, lane] of lanes) if (lane.running === 0 && !full.has(lane)) lanes.delete(name);
	};
}
