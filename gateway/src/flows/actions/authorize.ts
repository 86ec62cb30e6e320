import { fingerprintOf, type HermesAction } from '../../../../core/action';
import { headerSafe } from '../../../../core/api';
import { approvalRequired } from '../../../../core/approval';
import { HermesError } from '../../../../core/error';
import type { Reader } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { afterWaiting } from '../../policy/notices';
import { shortfalls } from '../../policy/quorum';
import { whyHeld } from '../../records/approvals/present';
import { findApproval, findApprovalFor } from '../../records/approvals/read';
import { approvedAction, votersOf, waitedFor, type ApprovalRow } from '../../records/approvals/row';
import { contextHashOf } from '../../records/idempotency';
import { hasKeyNamed } from '../../records/keys';
import { assess, hasMoved, type Assessment } from './assess';
import { checkTurnInPlan } from '../approvals/batches';
import type { Gateway } from '../gateway';
import type { Research } from './lookUp';

export type Authorization = Assessment & {
	/** What would run: the stored action if a person approved it, else the request. */
	action: HermesAction;
	/** Why it may not run without a person's say. */
	held: HermesError | undefined;
};

/** The approval that the request names, or else an unspent one for the same route and data. */
export async function approvalBearingOn(
	reader: Reader,
	caller: Caller,
	request: HermesAction,
	fingerprint = fingerprintOf(request),
): Promise<ApprovalRow | undefined> {
	if (!request.approval_id) return findApprovalFor(reader, caller, request, fingerprint);
	const approval = await findApproval(reader, headerSafe(request.approval_id));
	// The workflow carries out what it had reviewed, so running it here would be the second time.
	const isUsable =
		approval?.requester === caller.name &&
		!(approval.on_approval === 'report' && approval.status === 'approved');
	const covered = isUsable ? [approval.fingerprint, fingerprintOf(approvedAction(approval))] : [];
	if (!covered.includes(fingerprint))
		throw approvalRequired(request, 'approval_id: no such approval covers this action');
	if (approval?.context_hash === contextHashOf(request)) return approval;
	const why = 'The approval that it names was asked for under another context.';
	throw approvalRequired(request, 'context: changed', why);
}

function approvedForElsewhere({ action }: HermesAction): HermesError {
	const message = `Action "${action}" was approved for another address or method than the gateway's config now has, so it needs a new approval.`;
	return new HermesError('APPROVAL_REQUIRED', message, { action, rule: 'destination: changed' });
}

/** For what the gateway does later on a requester's behalf, with no request to check the key of. */
export async function whyRevoked(reader: Reader, caller: Caller): Promise<HermesError | undefined> {
	if (await hasKeyNamed(reader, caller)) return undefined;
	return new HermesError(
		'FORBIDDEN',
		`The key of "${caller.name}" has been revoked, so its request was not run.`,
		{ rule: 'key: revoked' },
	);
}

/** Weighs a request together with the approval that bears on it. Policy is checked again. */
export async function authorize(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
	approval: ApprovalRow | undefined,
	research: Research,
): Promise<Authorization> {
	if (approval) await checkTurnInPlan(reader, approval);
	const held = approval && whyHeld(gateway, approval);
	const { idempotency_key, correlation_id, approval_status } = request;
	const action =
		approval && !held
			? { ...approvedAction(approval), idempotency_key, correlation_id, approval_status }
			: request;
	const assessment = await assess(reader, gateway, caller, action, research);
	const { effect, rule, message, demands } = assessment.verdict;
	// The rules may ask for more people now than they did when the approval was given.
	const unmet = approval
		? shortfalls(afterWaiting(gateway, demands, waitedFor(approval)), votersOf(approval))[0]?.rule
		: effect === 'approve' && rule;
	const moved =
		approval && hasMoved(approval, assessment.prepared) ? approvedForElsewhere(action) : undefined;
	return {
		...assessment,
		action,
		held: held ?? moved ?? (unmet ? approvalRequired(action, unmet, message) : undefined),
	};
}
