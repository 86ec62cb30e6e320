import { headerSafe } from '../../../core/api';
import type { HermesResult } from '../../../core/result';
import type { Gateway } from '../gateway';
import { inDoubt, type Prepared } from '../services/service';
import { executedAction, recordOutcome, resultOf, type ExecutionRow } from './record';

export type Reserved = { execution: ExecutionRow; prepared: Prepared };

/** The only place where an action takes effect. Its attempt is on disk already. */
export async function perform(
	gateway: Gateway,
	{ execution, prepared }: Reserved,
): Promise<HermesResult> {
	const { db, log } = gateway;
	const { id: executionId, requester, route } = execution;
	const correlationId = headerSafe(executedAction(execution).correlation_id ?? executionId);
	const outcome = await prepared
		.perform({ executionId, requester, correlationId, db })
		.catch((error: unknown) => {
			log.error({ err: error, execution_id: executionId }, 'A service failed midway');
			return inDoubt('The gateway failed midway.');
		});
	const finished = await db.transaction((tx) =>
		recordOutcome(tx, gateway, execution, gateway.redact(outcome)),
	);
	log.info(
		{ execution_id: executionId, route, status: outcome.status, correlation_id: correlationId },
		'Executed',
	);
	return resultOf(finished);
}
