import { fingerprintOf, type HermesAction } from '../../../../core/action';
import { headerSafe } from '../../../../core/api';
import { HermesError } from '../../../../core/error';
import { isObject } from '../../../../core/json';
import { asRefusal, won, type Transaction } from '../../platform/database/database';
import type { Caller } from '../../policy/caller';
import { repeatKeyOf, type RepeatRule } from '../../policy/repeats';
import { findApproval } from '../../records/approvals/read';
import { receiptOf } from '../../records/approvals/row';
import { spendApproval } from '../../records/approvals/transitions';
import { auditRequest } from '../../records/audit/entries';
import { findExecution, findExecutionByKey, getExecution } from '../../records/executions/read';
import { executedAction, resultOf, type ExecutionRow } from '../../records/executions/row';
import { runningLease, startExecution, type Basis } from '../../records/executions/transitions';
import { isSameRequest, sameAction } from '../../records/idempotency';
import { chargeLimits } from '../../records/limitUsage';
import { checkNotPaused, isPaused } from '../../records/pauses';
import { liveClaims } from '../../records/subscriptions';
import { auditRefusal, destinationOf } from './assess';
import { approvalBearingOn } from './authorize';
import type { Gateway } from '../gateway';
import { withResearch } from './lookUp';
import { perform, type Reserved } from './perform';
import { dryRunAction } from './preview';
import { refuse, type Reply } from './reply';
import { weigh, type Occasion } from './weigh';

/** An execution that answers a request in place of a new one. A repeat is under another key, or none. */
export type Earlier = { earlier: ExecutionRow; isRepeat?: boolean };
type Admission = Reserved | Earlier | HermesError;

export function replay({ earlier, isRepeat }: Earlier): Reply {
	if (earlier.status === 'running') {
		const message = 'This action is still running. Ask again shortly, with the same key.';
		const error = new HermesError('REQUEST_IN_PROGRESS', message, {
			execution_id: earlier.id,
			retry_after: 1,
		});
		return refuse(executedAction(earlier), error);
	}
	const result = resultOf(earlier);
	if (isRepeat) result.replayed = true;
	if (isRepeat && isObject(result.result)) result.result.replayed = true;
	return { result, isReplay: true, approvalId: earlier.approval_id };
}

async function admit(
	tx: Transaction,
	gateway: Gateway,
	occasion: Occasion,
	request: HermesAction,
): Promise<Reserved | Earlier> {
	const { caller } = occasion;
	const fingerprint = fingerprintOf(request);
	// Together, for one round trip. The last two are remembered for the checks below.
	const [keyed, bearing] = await Promise.all([
		findExecutionByKey(tx, caller, request),
		approvalBearingOn(tx, caller, request, fingerprint).catch(asRefusal),
		liveClaims(tx),
		isPaused(tx),
	]);
	const earlier = sameAction(keyed, request);
	if (earlier) return { earlier };
	if (bearing instanceof HermesError) throw bearing;
	if (bearing?.execution_id)
		return { earlier: await getExecution(tx, caller, bearing.execution_id) };

	const weighed = await weigh(tx, gateway, occasion, request, bearing);
	if ('id' in weighed) return { earlier: weighed, isRepeat: true };
	const { action, held, prepared, verdict, situation, approval, charges } = weighed;
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(tx);

	const repeatKey = repeatKeyOf(gateway, action, approval ? undefined : fingerprint);
	const basis: Basis = {
		fingerprint,
		repeat_key: repeatKey === fingerprint ? null : repeatKey,
		approval_id: approval?.id ?? null,
		approval: approval ? JSON.stringify(receiptOf(approval)) : null,
		// A limit or a repeat can hold what the rules allow.
		rule:
			approval && verdict.effect === 'allow' && approval.rule !== 'requires_approval'
				? approval.rule
				: verdict.rule,
		can_settle: prepared.settle ? 1 : 0,
		destination: destinationOf(prepared),
	};
	const execution = won(
		await startExecution(tx, caller, action, basis, {
			effect: verdict.effect,
			facts: situation.facts,
		}),
	);
	if (approval) won(await spendApproval(tx, gateway, approval, execution));
	await chargeLimits(tx, charges, execution.id);
	return { execution, prepared, grant: runningLease(execution) };
}

/** A copy of this request that started meanwhile may be what used up its approval or its room in a limit. */
async function findTwinJustStarted(
	tx: Transaction,
	caller: Caller,
	request: HermesAction,
): Promise<Earlier | undefined> {
	const approval = request.approval_id && (await findApproval(tx, headerSafe(request.approval_id)));
	const twin =
		(await findExecutionByKey(tx, caller, request)) ??
		(approval && approval.execution_id
			? await findExecution(tx, approval.execution_id)
			: undefined);
	return twin?.requester === caller.name && isSameRequest(twin, request)
		? { earlier: twin }
		: undefined;
}

/**
 * Puts the attempt on disk, spending its approval and its share of the limits. Or gives the
 * earlier execution that answers the request, or the refusal.
 */
export async function reserve(
	tx: Transaction,
	gateway: Gateway,
	occasion: Occasion,
	request: HermesAction,
): Promise<Admission> {
	const { caller, research } = occasion;
	const admitted = await admit(tx, gateway, occasion, request).catch(async (error: unknown) => {
		const refusal = asRefusal(error);
		const mayBeTwins = ['APPROVAL_REQUIRED', 'LIMIT_EXCEEDED', 'BLOCKED_ACTION'].includes(
			refusal.code,
		);
		return (mayBeTwins && (await findTwinJustStarted(tx, caller, request))) || refusal;
	});
	if (admitted instanceof HermesError)
		await auditRefusal(tx, gateway, caller, request, admitted, research);
	else if ('earlier' in admitted)
		auditRequest(tx, 'action.replayed', caller, request, {}, admitted.earlier.id);
	return admitted;
}

/** Runs an action at most once. Both execute routes come here, since only a stored approval counts. */
export async function executeAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
	repeatDefault?: RepeatRule,
): Promise<Reply> {
	if (action.dry_run) return dryRunAction(gateway, caller, action);
	const admitted = await withResearch(gateway, (research) =>
		gateway.db.sharedTransaction((tx) =>
			reserve(tx, gateway, { caller, research, repeatDefault }, action),
		),
	);
	if (admitted instanceof HermesError) return refuse(action, admitted);
	if ('earlier' in admitted) return replay(admitted);
	return { result: await perform(gateway, admitted), approvalId: admitted.execution.approval_id };
}
