import { fingerprintOf, foldName, includesName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { isRefusal, won, type Reader, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { mayDecide } from '../../policy/quorum';
import { requestsUnder } from '../../records/approvals/lists';
import { getApproval } from '../../records/approvals/read';
import {
	approvedAction,
	demandsOn,
	statusOf,
	votersOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { auditApproval, rejectApproval, voteOnApproval } from '../../records/approvals/transitions';
import { findPlan } from '../../records/batches';
import { chargeReview } from '../../records/limitUsage';
import { listRemovedApprovers } from '../../records/removedApprovers';
import { setTimer } from '../../records/notices';
import { checkShown } from './shown';
import { expireAll, expireIfMoved } from './expire';
import type { Gateway } from '../gateway';
import type { LookedUp } from '../actions/lookUp';
import { countVote, lookUpForVote, readPastForVote } from './countVote';
import { askAgain } from './fileRequest';

export type Vote = {
	decision: 'approve' | 'reject';
	data?: JsonObject;
	comment?: string;
	/** The fingerprint of the action that the approver was shown. Another may have edited it since. */
	seen?: string;
	/** In place of `seen`, by request: the stamp of the page or chat message that the button was on. */
	shown?: Record<string, string>;
	/** A chat redraws its buttons under the finger, and cannot make new ones ignore a tap as a page does. */
	isFromChat?: boolean;
	/** For a button: pressing it again gives the same answer, where an API call gets a refusal. */
	mayBeSecondTap?: boolean;
};

const SECOND_TAP_MS = 1000;

export function checkMayDecide(gateway: Gateway, approver: Caller, requests: ApprovalRow[]): void {
	for (const approval of requests) {
		const status = statusOf(approval);
		if (status === 'expired')
			throw new HermesError('APPROVAL_EXPIRED', 'This approval has expired.');
		if (status !== 'pending')
			throw new HermesError(
				'ALREADY_DECIDED',
				`${approval.decided_by} has already ${status} this.`,
			);
	}
	const demands = requests.flatMap((approval) => demandsOn(gateway, approval));
	if (mayDecide(demands, approver.name)) return;
	const names = [...new Set(demands.flatMap(({ approvers }) => approvers ?? []))].join(', ');
	throw new HermesError('FORBIDDEN', `Only these may decide this: ${names}.`, {
		rule: demands[0].name,
	});
}

/** The request, or all the steps of its plan. */
async function decidedWith(reader: Reader, approval: ApprovalRow): Promise<ApprovalRow[]> {
	const plan = await findPlan(reader, approval);
	if (!plan) return [approval];
	if (plan.closed_at) return requestsUnder(reader, plan.id);
	throw new HermesError(
		'REQUEST_IN_PROGRESS',
		'The steps of this plan are still arriving. Try again in a moment.',
	);
}

/** Whether the record already holds this very vote of this person's, as after a second tap. */
function isOwnVote(
	approval: ApprovalRow,
	{ name }: Caller,
	{ decision, data, shown }: Vote,
): boolean {
	const isBy = (names: string[]): boolean => includesName(names, name);
	if (decision === 'reject')
		return approval.status === 'rejected' && isBy([approval.decided_by ?? '']);
	const action = approvedAction(approval);
	const meant = data ? fingerprintOf({ ...action, data }) : shown?.[approval.id];
	const isVoted = ['pending', 'approved'].includes(approval.status) && isBy(votersOf(approval));
	return isVoted && (!meant || meant.startsWith(fingerprintOf(action)));
}

async function checkNotMoved(
	tx: Transaction,
	gateway: Gateway,
	requests: ApprovalRow[],
): Promise<void> {
	for (const request of requests) {
		if (!(await expireIfMoved(tx, gateway, request))) continue;
		await expireAll(
			tx,
			gateway,
			requests.filter((other) => other !== request),
		);
		const message =
			"The gateway's config now sends this somewhere else than when it was asked for, so it has expired. Have it asked for again.";
		throw new HermesError('APPROVAL_EXPIRED', message, { rule: 'destination: changed' });
	}
}

async function applyVote(
	tx: Transaction,
	gateway: Gateway,
	approver: Caller,
	approval: ApprovalRow,
	given: Vote,
	lookedUp: Map<string, LookedUp | undefined>,
): Promise<ApprovalRow> {
	const { name } = approver;
	if ((await listRemovedApprovers(tx)).includes(foldName(name)))
		throw new HermesError('FORBIDDEN', `${name} has been removed as an approver.`);
	const requests = await decidedWith(tx, approval);
	// A plan that has lost a step can never run, and nobody should wait for it.
	if (requests.length > 1 && requests.some((step) => statusOf(step) === 'expired'))
		await expireAll(tx, gateway, requests);
	checkMayDecide(gateway, approver, requests);
	const comment = given.comment?.trim() || null;
	if (given.decision === 'reject') {
		checkMayDecide(gateway, approver, [approval]);
		// A plan ends with any of its steps, but nobody's no is put on a step that is not theirs to decide.
		for (const request of requests) {
			if (mayDecide(demandsOn(gateway, request), name))
				won(await rejectApproval(tx, gateway, request, name, comment));
			else await expireAll(tx, gateway, [request]);
		}
		return getApproval(tx, approver, approval.id);
	}
	await checkNotMoved(tx, gateway, requests);
	// Every step is checked before the first is written.
	for (const request of requests) checkShown(request, given.shown?.[request.id]);
	const votes = [];
	for (const request of requests) {
		const own = request.id === approval.id ? given : {};
		votes.push(await countVote(tx, gateway, request, name, own, lookedUp.get(request.id)));
	}
	if (given.isFromChat && !(await setTimer(tx, `${approval.id} ${name}`, 'rest', SECOND_TAP_MS)))
		throw new HermesError(
			'ALREADY_DECIDED',
			'This changed just as you pressed. Read it, and then press again.',
		);
	const isDeciding = votes.every((vote) => vote.isDeciding);
	for (const [index, { charges, unseen, ...vote }] of votes.entries()) {
		if (isDeciding) await chargeReview(tx, charges, requests[index].id);
		const voted = won(
			await voteOnApproval(tx, gateway, requests[index], { ...vote, isDeciding, comment }),
		);
		if (unseen) await askAgain(tx, gateway, voted, unseen);
	}
	return getApproval(tx, approver, approval.id);
}

/** The lookups of a yes, by request id. A vote that will be refused gets none, and its transaction says why. */
async function lookUpForAll(
	gateway: Gateway,
	approver: Caller,
	id: string,
	{ decision, data }: Vote,
): Promise<Map<string, LookedUp | undefined>> {
	const lookedUp = new Map<string, LookedUp | undefined>();
	if (decision === 'reject') return lookedUp;
	try {
		const requests = await decidedWith(gateway.db, await getApproval(gateway.db, approver, id));
		checkMayDecide(gateway, approver, requests);
		for (const request of requests) {
			await readPastForVote(gateway, request);
			lookedUp.set(
				request.id,
				await lookUpForVote(gateway, request, request.id === id ? data : undefined),
			);
		}
	} catch (error) {
		if (!isRefusal(error)) throw error;
	}
	return lookedUp;
}

/** One rejection, or as many approvals as the rules ask for, decide. The first decision stands. */
export async function castVote(
	gateway: Gateway,
	approver: Caller,
	id: string,
	vote: Vote,
): Promise<ApprovalRow> {
	const lookedUp = await lookUpForAll(gateway, approver, id, vote);
	const result = await gateway.db.transaction(async (tx) => {
		// Of two taps at once, the second must find the vote of the first.
		if (vote.mayBeSecondTap) await tx.lock(`vote ${id} ${approver.name}`);
		const approval = await getApproval(tx, approver, id);
		if (vote.mayBeSecondTap && isOwnVote(approval, approver, vote)) return approval;
		try {
			return await applyVote(tx, gateway, approver, approval, vote, lookedUp);
		} catch (error) {
			if (!isRefusal(error)) throw error;
			const { decision, data, comment, seen = vote.shown?.[id] } = vote;
			auditApproval(tx, 'decision.refused', approver.name, approval, {
				decision,
				data,
				comment,
				seen,
				error: error.toJSON(),
			});
			return error;
		}
	});
	if (result instanceof HermesError) throw result;
	gateway.wake();
	return result;
}
