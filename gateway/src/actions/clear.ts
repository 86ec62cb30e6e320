import type { HermesAction } from '../../../core/action';
import { approvalRequired } from '../../../core/approval';
import type { HermesError } from '../../../core/error';
import { whyHeld } from '../approvals/find';
import { shortfalls, votersOf } from '../approvals/quorum';
import { approvedAction, type ApprovalRow } from '../approvals/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import type { Reader } from '../store/database';
import { assess, type Assessment } from './assess';

export type Clearance = Assessment & {
	/** What would run: the stored action if a person approved it, else the request. */
	action: HermesAction;
	/** Why it may not run without a person's say. */
	held: HermesError | undefined;
};

/** Weighs a request together with the approval that bears on it. Policy is checked again. */
export async function clear(
	reader: Reader,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
	approval: ApprovalRow | undefined,
): Promise<Clearance> {
	const held = approval && whyHeld(gateway, approval);
	const { idempotency_key, correlation_id, approval_status } = request;
	const action =
		approval && !held
			? { ...approvedAction(approval), idempotency_key, correlation_id, approval_status }
			: request;
	const assessment = await assess(reader, gateway, caller, action);
	const { effect, rule, demands } = assessment.verdict;
	// The rules may ask for more people now than they did when the approval was given.
	const unmet = approval
		? shortfalls(demands, votersOf(approval))[0]?.rule
		: effect === 'approve' && rule;
	return {
		...assessment,
		action,
		held: held ?? (unmet ? approvalRequired(action, unmet) : undefined),
	};
}
