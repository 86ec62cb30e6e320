import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { findApproval } from '../approvals/find';
import { perform, type Reserved } from '../executions/perform';
import {
	executedAction,
	getExecution,
	recordAttempt,
	resultOf,
	type ExecutionRow,
} from '../executions/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { charge, checkLimits } from '../policy/limits';
import { checkNotPaused } from '../policy/pause';
import { isRefusal, update, type Sql } from '../store/database';
import { clear } from './clear';
import { findByKey } from './idempotency';
import { dryRunAction } from './preview';
import { refuse, type Reply } from './reply';
import { auditRefusal, auditRequest } from './trail';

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
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | ExecutionRow> {
	const fingerprint = fingerprintOf(request);
	const earlier = await findByKey<ExecutionRow>(tx, 'executions', caller, request, fingerprint);
	if (earlier) return earlier;
	const approval = await findApproval(tx, caller, request, fingerprint);
	if (approval?.execution_id) return getExecution(tx, caller, approval.execution_id);

	const { action, held, prepared, verdict } = await clear(tx, gateway, caller, request, approval);
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;
	await checkNotPaused(tx);
	const charges = await checkLimits(tx, gateway, caller, action);

	const { effect, rule } = verdict;
	const approval_id = approval?.id ?? null;
	const execution = await recordAttempt(tx, caller, action, {
		fingerprint,
		approval_id,
		rule,
		can_settle: prepared.settle ? 1 : 0,
	});
	await charge(tx, charges, execution.id);
	if (approval) await update(tx, 'approvals', approval, { execution_id: execution.id });
	await auditRequest(
		tx,
		'execution.started',
		caller,
		action,
		{ effect, rule, approval_id },
		execution.id,
	);
	return { execution, prepared };
}

/**
 * Puts the attempt on disk, spending its approval and its share of the limits. Or gives the
 * earlier execution that answers the request, or the refusal.
 */
export async function reserve(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | ExecutionRow | HermesError> {
	try {
		const admitted = await admit(tx, gateway, caller, request);
		if ('id' in admitted)
			await auditRequest(tx, 'action.replayed', caller, request, {}, admitted.id);
		return admitted;
	} catch (error) {
		if (!isRefusal(error)) throw error;
		await auditRefusal(tx, gateway, caller, request, error);
		return error;
	}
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
