import { fingerprintOf, foldName, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import { currentDate } from '../platform/clock';
import { asRefusal, isRefusal, won, type Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { counts, shortfalls } from '../policy/quorum';
import { repeatKeyOf } from '../policy/repeats';
import { getApproval } from '../records/approvals/read';
import {
	approvedAction,
	demandsOn,
	factsOf,
	requesterOf,
	statusOf,
	storedFacts,
	type ApprovalRow,
} from '../records/approvals/row';
import {
	auditApproval,
	rejectApproval,
	voteOnApproval,
	type Vote,
} from '../records/approvals/transitions';
import { standingVoters } from '../records/approvers';
import { chargeReview } from '../records/limitUsage';
import { listRemovedApprovers } from '../records/removedApprovers';
import { assess, destinationOf, unusedFields, type Assessment } from './assess';
import { expireIfMoved } from './expire';
import type { Gateway } from './gateway';
import { weighHistory } from './history';
import { researchedTransaction, type Research } from './lookUp';
import { readLiveRequest } from './readRequest';

export type Decision = {
	decision: 'approve' | 'reject';
	data?: JsonObject;
	comment?: string;
	/** The fingerprint of the action that the approver was shown. Another may have edited it since. */
	seen?: string;
};

function checkMayDecide(gateway: Gateway, approver: Caller, approval: ApprovalRow): void {
	const status = statusOf(approval);
	if (status === 'expired') throw new HermesError('APPROVAL_EXPIRED', 'This approval has expired.');
	if (status !== 'pending')
		throw new HermesError('ALREADY_DECIDED', `${approval.decided_by} has already ${status} this.`);
	const demands = demandsOn(gateway, approval);
	if (demands.length === 0 || demands.some((demand) => counts(demand, approver.name))) return;
	const names = [...new Set(demands.flatMap(({ approvers }) => approvers ?? []))].join(', ');
	throw new HermesError('FORBIDDEN', `Only these may decide this: ${names}.`, {
		rule: demands[0].name,
	});
}

/** A yes goes by the facts that the approver saw, unless those would refuse it: they may have changed. */
async function assessAgain(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	action: HermesAction,
	research: Research,
): Promise<Assessment> {
	const assessBy = (source: Pick<Research, 'factsFor'>): Promise<Assessment> =>
		assess(tx, gateway, requesterOf(approval), action, source, approval.on_approval === 'report');
	const isAsShown = fingerprintOf(action) === fingerprintOf(approvedAction(approval));
	// What a workflow only has reviewed runs on this yes, with no later look at the records.
	if (!isAsShown || approval.on_approval === 'report') return assessBy(research);
	const asShown = await assessBy({ factsFor: () => factsOf(approval) }).catch(asRefusal);
	return asShown instanceof HermesError ? assessBy(research) : asShown;
}

/** What is approved passes every check again. An edit starts the count of approvals again. */
async function voteOf(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	name: string,
	{ data, seen }: Decision,
	research: Research,
): Promise<Omit<Vote, 'comment'>> {
	const current = approvedAction(approval);
	if (seen && seen !== fingerprintOf(current)) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'Someone has edited this since you saw it. Read it again.',
		);
	}
	const action = data
		? await readLiveRequest(tx, gateway, { ...current, data }, current.context)
		: current;
	const isEdit = fingerprintOf(action) !== fingerprintOf(current);
	if (isEdit && !approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	const earlier = isEdit ? [] : await standingVoters(tx, gateway, approval);
	if (earlier.map(foldName).includes(foldName(name))) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'You have already approved this. It needs someone else too.',
		);
	}
	const assessment = await assessAgain(tx, gateway, approval, action, research);
	const voters = [...earlier, name];
	const edit =
		fingerprintOf(action) === approval.fingerprint
			? { edited_data: null, edited_facts: null, edited_repeat_key: null }
			: {
					edited_data: JSON.stringify(action.data),
					edited_facts: storedFacts(assessment.situation.facts),
					edited_repeat_key: repeatKeyOf(gateway, action),
				};
	const { demands, rule, message } = assessment.verdict;
	return {
		voter: name,
		voters,
		...edit,
		destination: destinationOf(assessment.prepared) ?? approval.destination,
		unusedFields: unusedFields(assessment),
		rule: demands.length > 0 ? rule : approval.rule,
		message: demands.length > 0 && rule !== approval.rule ? (message ?? null) : approval.message,
		isDeciding: shortfalls(demandsOn(gateway, { ...approval, ...edit }), voters).length === 0,
	};
}

async function applyDecision(
	tx: Transaction,
	gateway: Gateway,
	approver: Caller,
	approval: ApprovalRow,
	given: Decision,
	research: Research,
): Promise<ApprovalRow> {
	const { name } = approver;
	if ((await listRemovedApprovers(tx)).includes(foldName(name)))
		throw new HermesError('FORBIDDEN', `${name} has been removed as an approver.`);
	checkMayDecide(gateway, approver, approval);
	const comment = given.comment?.trim() || null;
	if (given.decision === 'reject')
		return won(await rejectApproval(tx, gateway, approval, name, comment));
	if (await expireIfMoved(tx, gateway, approval)) {
		const message =
			"The gateway's config now sends this somewhere else than when it was asked for, so it has expired. Have it asked for again.";
		throw new HermesError('APPROVAL_EXPIRED', message, { rule: 'destination: changed' });
	}
	const vote = await voteOf(tx, gateway, approval, name, given, research);
	// Nothing comes back to the gateway to be run, so this is the last moment to count it.
	if (vote.isDeciding && approval.counts_to_limits) {
		const situation = {
			caller: requesterOf(approval),
			action: approvedAction({ ...approval, ...vote }),
			facts: factsOf({ ...approval, ...vote }),
			now: currentDate(),
		};
		await chargeReview(
			tx,
			(await weighHistory(tx, gateway, situation, undefined)).charges,
			approval.id,
		);
	}
	return won(await voteOnApproval(tx, gateway, approval, { ...vote, comment }));
}

/** One rejection, or as many approvals as the rules ask for, decide. The first decision stands. */
export async function decide(
	gateway: Gateway,
	approver: Caller,
	id: string,
	decision: Decision,
): Promise<ApprovalRow> {
	const result = await researchedTransaction(gateway, async (tx, research) => {
		const approval = await getApproval(tx, approver, id);
		try {
			return await applyDecision(tx, gateway, approver, approval, decision, research);
		} catch (error) {
			if (!isRefusal(error)) throw error;
			auditApproval(tx, 'decision.refused', approver.name, approval, {
				...decision,
				error: error.toJSON(),
			});
			return error;
		}
	});
	if (result instanceof HermesError) throw result;
	gateway.wake();
	return result;
}
