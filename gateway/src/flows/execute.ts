import { fingerprintOf, type HermesAction } from '../../../core/action';
import { headerSafe } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { isRefusal, won, type Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { chargesFor } from '../policy/limits';
import { findApproval } from '../records/approvals/read';
import { spendApproval } from '../records/approvals/transitions';
import { auditRequest } from '../records/audit/entries';
import { findExecution, findExecutionByKey, getExecution } from '../records/executions/read';
import { executedAction, resultOf, type ExecutionRow } from '../records/executions/row';
import { runningLease, startExecution } from '../records/executions/transitions';
import { sameAction } from '../records/idempotency';
import { chargeLimits, holdRoom } from '../records/limitUsage';
import { checkNotPaused } from '../records/pauses';
import { auditRefusal, destinationOf } from './assess';
import { approvalBearingOn, authorize } from './authorize';
import type { Gateway } from './gateway';
import { perform, type Reserved } from './perform';
import { dryRunAction } from './preview';
import { refuse, type Reply } from './reply';

export function replay(execution: ExecutionRow): Reply {
	if (execution.status !== 'running') return { result: resultOf(execution), isReplay: true };
	const message = 'This action is still running. Ask again shortly, with the same key.';
	const error = new HermesError('REQUEST_IN_PROGRESS', message, {
		execution_id: execution.id,
		retry_after: 1,
	});
	return refuse(executedAction(execution), error);
}

async function admit(
	tx: Transaction,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | ExecutionRow> {
	const fingerprint = fingerprintOf(request);
	const earlier = sameAction(await findExecutionByKey(tx, caller, request), fingerprint);
	if (earlier) return earlier;
	const approval = await approvalBearingOn(tx, caller, request, fingerprint);
	if (approval?.execution_id) return getExecution(tx, caller, approval.execution_id);

	const { action, held, prepared, verdict } = await authorize(
		tx,
		gateway,
		caller,
		request,
		approval,
	);
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(tx);
	const charges = chargesFor(gateway, caller, action);
	await holdRoom(tx, charges);

	const can_settle = prepared.settle ? 1 : 0;
	const basis = {
		fingerprint,
		approval_id: approval?.id ?? null,
		rule: verdict.rule,
		can_settle,
		destination: destinationOf(prepared),
	} as const;
	const execution = won(await startExecution(tx, caller, action, basis, verdict.effect));
	if (approval) won(await spendApproval(tx, approval, execution));
	await chargeLimits(tx, charges, execution.id);
	return { execution, prepared, grant: runningLease(execution) };
}

/** A twin that started meanwhile may be what used up the request's approval or its room in a limit. */
async function findTwinJustStarted(
	tx: Transaction,
	caller: Caller,
	request: HermesAction,
): Promise<ExecutionRow | undefined> {
	const approval = request.approval_id && (await findApproval(tx, headerSafe(request.approval_id)));
	const twin =
		(await findExecutionByKey(tx, caller, request)) ??
		(approval && approval.execution_id
			? await findExecution(tx, approval.execution_id)
			: undefined);
	return twin?.requester === caller.name && twin.fingerprint === fingerprintOf(request)
		? twin
		: undefined;
}

/**
 * Puts the attempt on disk, spending its approval and its share of the limits. Or gives the
 * earlier execution that answers the request, or the refusal.
 */
export async function reserve(
	tx: Transaction,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | ExecutionRow | HermesError> {
	const admitted = await admit(tx, gateway, caller, request).catch(async (error: unknown) => {
		if (!isRefusal(error)) throw error;
		const mayBeTwins = ['APPROVAL_REQUIRED', 'LIMIT_EXCEEDED'].includes(error.code);
		return (mayBeTwins && (await findTwinJustStarted(tx, caller, request))) || error;
	});
	if (admitted instanceof HermesError) await auditRefusal(tx, gateway, caller, request, admitted);
	else if ('id' in admitted) auditRequest(tx, 'action.replayed', caller, request, {}, admitted.id);
	return admitted;
}

/** Runs an action at most once. Both execute routes come here; what a request claims is not asked. */
export async function executeAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	if (action.dry_run) return dryRunAction(gateway, caller, action);
	const reserved = await gateway.db.transaction((tx) => reserve(tx, gateway, caller, action));
	return carryOut(gateway, action, reserved);
}

/** What follows once the transaction of `reserve` is on disk. */
export async function carryOut(
	gateway: Gateway,
	action: HermesAction,
	reserved: Reserved | ExecutionRow | HermesError,
): Promise<Reply> {
	if (reserved instanceof HermesError) return refuse(action, reserved);
	return 'prepared' in reserved ? { result: await perform(gateway, reserved) } : replay(reserved);
}
