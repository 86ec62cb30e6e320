import { fingerprintOf, type HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { findApproval } from '../approvals/find';
import { perform, type Reserved } from '../executions/perform';
import { getExecution, recordAttempt, resultOf, type ExecutionRow } from '../executions/record';
import type { Gateway } from '../gateway';
import type { Caller } from '../keys/keys';
import { update, type Sql } from '../store/database';
import { clear } from './clear';
import { findByKey } from './idempotency';
import { dryRunAction } from './preview';
import { refuse, type Reply } from './reply';

function replay(execution: ExecutionRow): Reply {
	if (execution.status !== 'running') return { result: resultOf(execution), isReplay: true };
	const message = 'This action is still running. Ask again shortly, with the same key.';
	throw new HermesError('REQUEST_IN_PROGRESS', message, { execution_id: execution.id });
}

/** Either answers at once, or puts the attempt on disk and spends its approval. */
async function reserve(
	tx: Sql,
	gateway: Gateway,
	caller: Caller,
	request: HermesAction,
): Promise<Reserved | Reply> {
	const fingerprint = fingerprintOf(request);
	const earlier = await findByKey<ExecutionRow>(tx, 'executions', caller, request, fingerprint);
	if (earlier) return replay(earlier);
	const approval = await findApproval(tx, caller, request, fingerprint);
	if (approval?.execution_id) return replay(await getExecution(tx, caller, approval.execution_id));

	const { action, held, prepared } = clear(gateway, request, approval);
	if (held) throw held;
	if (prepared instanceof HermesError) throw prepared;

	const execution = await recordAttempt(tx, caller, action, fingerprint, approval?.id);
	if (approval) await update(tx, 'approvals', approval, { execution_id: execution.id });
	return { execution, prepared };
}

/** Runs an action at most once. Both execute routes come here; what a request claims is not asked. */
export async function executeAction(
	gateway: Gateway,
	caller: Caller,
	action: HermesAction,
): Promise<Reply> {
	if (action.dry_run) return dryRunAction(gateway, caller, action);
	const reserved = await gateway.db.transaction((tx) =>
		reserve(tx, gateway, caller, action).catch((error: unknown) => {
			if (error instanceof HermesError) return refuse(action, error);
			throw error;
		}),
	);
	return 'execution' in reserved ? { result: await perform(gateway, reserved) } : reserved;
}
