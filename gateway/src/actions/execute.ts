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
import { update, type Sql } from '../store/database';
import { clear } from './clear';
import { findByKey } from './idempotency';
import { dryRunAction } from './preview';
import { refuse, type Reply } from './reply';

export function replay(execution: ExecutionRow): Reply {
	if (execution.status !== 'running') return { result: resultOf(execution), isReplay: true };
	const message = 'This action is still running. Ask again shortly, with the same key.';
	const error = new HermesError('REQUEST_IN_PROGRESS', message, { execution_id: execution.id });
	return refuse(executedAction(execution), error);
}

/**
 * Puts the attempt on disk and spends its approval, or gives the earlier execution that answers
 * the request, or the refusal.
 */
export async function reserve(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | ExecutionRow | HermesError> {
	const fingerprint = fingerprintOf(request);
	try {
		const earlier = await findByKey<ExecutionRow>(tx, 'executions', caller, request, fingerprint);
		if (earlier) return earlier;
		const approval = await findApproval(tx, caller, request, fingerprint);
		if (approval?.execution_id) return await getExecution(tx, caller, approval.execution_id);

		const { action, held, prepared } = await clear(tx, gateway, request, approval);
		if (held) throw held;
		if (prepared instanceof HermesError) throw prepared;

		const execution = await recordAttempt(
			tx,
			caller,
			action,
			fingerprint,
			approval?.id,
			!!prepared.settle,
		);
		if (approval) await update(tx, 'approvals', approval, { execution_id: execution.id });
		return { execution, prepared };
	} catch (error) {
		if (error instanceof HermesError) return error;
		throw error;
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
	if (reserved instanceof HermesError) return refuse(action, reserved);
	return 'prepared' in reserved ? { result: await perform(gateway, reserved) } : replay(reserved);
}
