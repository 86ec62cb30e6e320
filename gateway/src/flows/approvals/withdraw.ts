import { foldName, includesName } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { won, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { mayDecide } from '../../policy/quorum';
import { withdrawApproval } from '../../records/approvals/afterApproval';
import { requestsUnder } from '../../records/approvals/lists';
import { findApproval, findPartlyApproved, getApproval } from '../../records/approvals/read';
import {
	canBeWithdrawn,
	demandsOn,
	statusOf,
	votersOf,
	type ApprovalRow,
} from '../../records/approvals/row';
import { withdrawVote } from '../../records/approvals/transitions';
import { findPlan } from '../../records/batches';
import { listRemovedApprovers } from '../../records/removedApprovers';
import type { Gateway } from '../gateway';
import { expireAll } from './expire';

function whyNotWithdrawn(approval: ApprovalRow): string {
	const reasons = {
		pending: 'It is still waiting. Reject it instead.',
		rejected: `${approval.decided_by} has already rejected it.`,
		expired: 'It has expired, and will not run.',
		approved: approval.execution_id
			? 'It has already started.'
			: 'Its workflow has been told of the approval, and acts on it by itself.',
	};
	return `This request cannot be withdrawn. ${reasons[statusOf(approval)]}`;
}

/** `change` is given the request, and all the steps of its plan or else only the request. */
async function changeWithPlan(
	gateway: Gateway,
	approver: Caller,
	id: string,
	change: (tx: Transaction, approval: ApprovalRow, steps: ApprovalRow[]) => Promise<void>,
): Promise<ApprovalRow> {
	const changed = await gateway.db.transaction(async (tx) => {
		const approval = await getApproval(tx, approver, id);
		const plan = await findPlan(tx, approval);
		const steps = plan ? await requestsUnder(tx, plan.id) : [approval];
		await change(tx, won(steps.find((step) => step.id === approval.id)), steps);
		return getApproval(tx, approver, id);
	});
	gateway.wake();
	return changed;
}

/** Takes back an approval that has not been acted on, and the rest of its plan. Whoever could have rejected them may. */
export function withdraw(
	gateway: Gateway,
	approver: Caller,
	id: string,
	comment?: string,
): Promise<ApprovalRow> {
	const { name } = approver;
	return changeWithPlan(gateway, approver, id, async (tx, approval, steps) => {
		if (!canBeWithdrawn(approval))
			throw new HermesError('ALREADY_DECIDED', whyNotWithdrawn(approval));
		const requests = steps.filter(canBeWithdrawn);
		if (
			(await listRemovedApprovers(tx)).includes(foldName(name)) ||
			!requests.every((request) => mayDecide(demandsOn(gateway, request), name))
		)
			throw new HermesError('FORBIDDEN', 'Only someone who may decide this can withdraw it.');
		for (const request of requests)
			won(await withdrawApproval(tx, gateway, request, name, comment?.trim() || null));
		// A step that has gone back to waiting would never get its turn.
		await expireAll(tx, gateway, steps);
	});
}

/** Takes back a person's own yes while the request waits for others. In a plan, that is from every step. */
export function takeBackVote(gateway: Gateway, approver: Caller, id: string): Promise<ApprovalRow> {
	const { name } = approver;
	return changeWithPlan(gateway, approver, id, async (tx, approval, steps) => {
		const status = statusOf(approval);
		if (status !== 'pending')
			throw new HermesError(
				'ALREADY_DECIDED',
				`It is too late to take your approval back: this request is ${status}.${canBeWithdrawn(approval) ? ' It has not run, so you can still withdraw it.' : ''}`,
			);
		for (const step of steps)
			if (statusOf(step) === 'pending' && includesName(votersOf(step), name))
				won(await withdrawVote(tx, gateway, step, name, name));
	});
}

/** Takes a removed person's votes off all that still waits. */
export async function withdrawVotesOf(
	tx: Transaction,
	gateway: Gateway,
	name: string,
	actor: string,
): Promise<void> {
	for (const { id } of await findPartlyApproved(tx)) {
		const approval = won(await findApproval(tx, id));
		if (includesName(votersOf(approval), name))
			won(await withdrawVote(tx, gateway, approval, name, actor));
	}
}
