import { fingerprintOf } from '../../../../core/action';
import { approvalRequired } from '../../../../core/approval';
import { HermesError } from '../../../../core/error';
import { respeltFields } from '../../../../core/forms/plainForm';
import type { JsonObject } from '../../../../core/json';
import { buildResult, refusalOutcome, type HermesResult } from '../../../../core/result';
import { isoTime } from '../../platform/clock';
import { won, type Reader } from '../../platform/database/database';
import type { Settings } from '../../platform/settings';
import { environmentOf, plainName, type Caller } from '../../policy/caller';
import { plainFormOf } from '../../policy/content';
import type { Rulebook } from '../../policy/judge';
import type { Noticing } from '../../policy/notices';
import { shortfalls } from '../../policy/quorum';
import { standingVoters, type WithChannels } from '../approvers';
import { findExecution } from '../executions/read';
import { isOpen, resultOf } from '../executions/row';
import {
	approvedAction,
	demandsOn,
	factsOf,
	inboxUrlOf,
	referenceTo,
	requestedAction,
	requesterOf,
	statusOf,
	unusedFieldsOf,
	waitsToBeSpent,
	whyNotTaken,
	type ApprovalRow,
} from './row';

/** What it takes to show an approval: the rules that say who must agree, and the address of the inbox. */
export type Presenter = Rulebook & Noticing & WithChannels & { settings: Settings };

/** Why this approval does not let its action run, if it does not. */
export function whyHeld(gateway: Presenter, approval: ApprovalRow): HermesError | undefined {
	const status = statusOf(approval);
	if (status === 'approved') return undefined;
	const action = requestedAction(approval);
	const pending = approvalRequired(action, approval.rule, approval.message);
	const details = { ...pending.details, ...referenceTo(gateway, approval) };
	if (status === 'pending') return new HermesError(pending.code, pending.message, details);
	if (status === 'expired') {
		return new HermesError(
			'APPROVAL_EXPIRED',
			`The approval of "${action.action}" has expired.`,
			details,
		);
	}
	const { decided_by, comment } = approval;
	const message = `Action "${action.action}" was rejected by ${decided_by}${comment ? `: ${comment}` : '.'}`;
	return new HermesError('APPROVAL_REJECTED', message, { ...details, decided_by, comment });
}

/** How the request ended, or null while something is still to come. */
export async function approvalResult(
	reader: Reader,
	gateway: Presenter,
	approval: ApprovalRow,
): Promise<HermesResult | null> {
	const { id, execution_id, decided_by, comment } = approval;
	if (execution_id) {
		const execution = won(await findExecution(reader, execution_id));
		return isOpen(execution) ? null : resultOf(execution);
	}
	if (statusOf(approval) === 'pending' || approval.is_held) return null;
	const action = approvedAction(approval);
	const refusal = whyHeld(gateway, approval);
	if (!refusal && approval.on_approval !== 'report') return null;
	const decision = { approval_id: id, approved: !refusal, approver: decided_by, comment };
	const endedAt = new Date(approval.decided_at ?? approval.expires_at);
	if (refusal)
		return buildResult(action, { ...refusalOutcome(refusal), result: decision }, endedAt);
	const result = { ...decision, action, edited: approval.edited_data !== null };
	return buildResult(action, { status: 'completed', result }, endedAt);
}

/** The fields that will not be sent as they are written, in the form in which they will be. */
export function sentAs(gateway: Rulebook, approval: ApprovalRow): JsonObject {
	const action = approvedAction(approval);
	const form = plainFormOf(gateway, action);
	// After a review the workflow carries the action out, so the gateway cannot say what is sent.
	if (form instanceof HermesError || approval.on_approval === 'report') return {};
	return respeltFields(action.data, form);
}

/** What a requester is told while the request waits. */
export function waitingResult(gateway: Presenter, approval: ApprovalRow): JsonObject {
	return {
		...referenceTo(gateway, approval),
		approval_status: statusOf(approval),
		rule: approval.rule,
		message: approval.message ?? undefined,
		batch_url: approval.batch_id ? inboxUrlOf(gateway, approval.batch_id) : undefined,
		unused_fields: unusedFieldsOf(approval),
	};
}

export async function presentApproval(
	reader: Reader,
	gateway: Presenter,
	approval: ApprovalRow,
	viewer?: Caller,
): Promise<JsonObject> {
	const { id, requester, rule, on_approval, decided_by, comment, execution_id } = approval;
	const status = statusOf(approval);
	const approval_status = status === 'expired' || approval.is_held ? 'pending' : status;
	const voters = await standingVoters(reader, gateway, approval);
	return {
		id,
		status,
		requester: plainName(requester),
		rule,
		environment: environmentOf(requesterOf(approval)),
		message: approval.message,
		title: approval.title ?? undefined,
		batch_id: approval.batch_id ?? undefined,
		// Facts are for approvers only: an agent's action could make a lookup read someone else's record.
		...(viewer?.role === 'approver' &&
			(approval.facts ?? approval.edited_facts) && { facts: factsOf(approval) }),
		on_approval,
		// Ready to be given to Execute Approved Action as it is.
		action: { ...approvedAction(approval), approval_id: id, approval_status },
		sent_as: sentAs(gateway, approval),
		original_data: approval.edited_data ? requestedAction(approval).data : null,
		unused_fields: unusedFieldsOf(approval),
		...referenceTo(gateway, approval),
		created_at: isoTime(approval.created_at),
		decided_at: isoTime(approval.decided_at),
		decided_by,
		approved_by: voters,
		still_needs: status === 'pending' ? shortfalls(demandsOn(gateway, approval), voters) : [],
		fingerprint: fingerprintOf(approvedAction(approval)),
		comment,
		execution_id,
		not_taken: whyNotTaken(approval),
		is_paused: (waitsToBeSpent(approval) && approval.paused_since !== null) || undefined,
		outcome: await approvalResult(reader, gateway, approval),
	};
}
