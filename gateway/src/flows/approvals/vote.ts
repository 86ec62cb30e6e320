import { fingerprintOf, includesName, type HermesAction } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { asRefusal, type Transaction } from '../../platform/database/database';
import { shortfalls } from '../../policy/quorum';
import { repeatKeyOf } from '../../policy/repeats';
import {
	approvedAction,
	demandsOn,
	factsOf,
	requesterOf,
	storedFacts,
	type ApprovalRow,
} from '../../records/approvals/row';
import type { Vote } from '../../records/approvals/transitions';
import { standingVoters } from '../../records/approvers';
import { searchTextOf } from '../../platform/searchText';
import { assess, destinationOf, unusedFields, type Assessment } from '../actions/assess';
import type { Gateway } from '../gateway';
import type { Research } from '../actions/lookUp';
import { readLiveRequest } from '../actions/readRequest';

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
	// A review needs fresh facts now: the workflow acts on this yes, and the gateway never checks again.
	if (!isAsShown || approval.on_approval === 'report') return assessBy(research);
	const asShown = await assessBy({ factsFor: () => factsOf(approval) }).catch(asRefusal);
	return asShown instanceof HermesError ? assessBy(research) : asShown;
}

/**
 * Works out what one person's yes does to a request, and writes nothing. The action passes every
 * check again, and an edit starts the count of approvals again.
 */
export async function voteOf(
	tx: Transaction,
	gateway: Gateway,
	approval: ApprovalRow,
	name: string,
	{ data, seen }: { data?: JsonObject; seen?: string },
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
		? await readLiveRequest(
				tx,
				gateway,
				requesterOf(approval),
				{ ...current, data },
				current.context,
			)
		: current;
	const isEdit = fingerprintOf(action) !== fingerprintOf(current);
	if (isEdit && !approval.editable) {
		throw new HermesError(
			'VALIDATION_ERROR',
			'This request can only be approved as it is, or rejected.',
		);
	}
	const earlier = isEdit ? [] : await standingVoters(tx, gateway, approval);
	if (includesName(earlier, name)) {
		throw new HermesError(
			'ALREADY_DECIDED',
			'You have already approved this. It needs someone else too.',
		);
	}
	const assessment = await assessAgain(tx, gateway, approval, action, research);
	const voters = [...earlier, name];
	const edit =
		fingerprintOf(action) === approval.fingerprint
			? {
					edited_data: null,
					edited_facts: null,
					edited_repeat_key: null,
					edited_fingerprint: null,
					edited_by: null,
				}
			: {
					edited_data: JSON.stringify(action.data),
					edited_facts: storedFacts(assessment.situation.facts),
					edited_repeat_key: repeatKeyOf(gateway, action),
					edited_fingerprint: fingerprintOf(action),
					edited_by: isEdit ? name : approval.edited_by,
				};
	const { demands, rule, message } = assessment.verdict;
	return {
		voter: name,
		voters,
		...edit,
		search_text: searchTextOf(action, approval.title),
		destination: destinationOf(assessment.prepared) ?? approval.destination,
		unusedFields: unusedFields(assessment),
		rule: demands.length > 0 ? rule : approval.rule,
		message: demands.length > 0 && rule !== approval.rule ? (message ?? null) : approval.message,
		isDeciding: shortfalls(demandsOn(gateway, { ...approval, ...edit }), voters).length === 0,
	};
}
