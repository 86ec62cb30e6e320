import { headerSafe } from '../../../core/api';
import { isObject, type JsonObject } from '../../../core/json';
import type { HermesResult, Outcome } from '../../../core/result';
import type { Gateway } from '../gateway';
import { inDoubt, type Attempt, type Prepared } from '../services/service';
import { update } from '../store/database';
import { executedAction, recordOutcome, resultOf, type ExecutionRow } from './record';

export type Reserved = { execution: ExecutionRow; prepared: Prepared };

/** Gives the outcome of the first step that can tell, without secrets. */
export async function attemptSteps(
	gateway: Gateway,
	{ execution, prepared }: Reserved,
	steps: Array<Prepared['settle']>,
): Promise<Outcome> {
	const { id: executionId, requester } = execution;
	const attempt: Attempt = {
		gateway,
		executionId,
		requester,
		correlationId: headerSafe(executedAction(execution).correlation_id ?? executionId),
		notes: JSON.parse(execution.notes ?? '{}') as JsonObject,
		async saveNotes(notes) {
			await gateway.db.transaction((tx) =>
				update(tx, 'executions', execution, { notes: JSON.stringify(notes) }),
			);
			attempt.notes = notes;
		},
	};
	let doubt: Outcome | undefined;
	for (const step of steps.filter((given) => given !== undefined)) {
		const outcome = await step(attempt).catch((error: unknown) => {
			gateway.log.error({ err: error, execution_id: executionId }, 'A service failed midway');
			return inDoubt('The gateway failed midway.');
		});
		if (outcome.status === 'unknown') doubt ??= outcome;
		else if (prepared.unused.length === 0 || !isObject(outcome.result))
			return gateway.redact(outcome);
		else
			return gateway.redact({
				...outcome,
				result: { ...outcome.result, unused_fields: prepared.unused },
			});
	}
	return gateway.redact(doubt ?? inDoubt('The service can no longer be asked.'));
}

/** The only place where an action first takes effect. Its attempt is on disk already. */
export async function perform(gateway: Gateway, reserved: Reserved): Promise<HermesResult> {
	const { execution, prepared } = reserved;
	const outcome = await attemptSteps(gateway, reserved, [prepared.perform, prepared.settle]);
	const finished = await gateway.db.transaction((tx) =>
		recordOutcome(tx, gateway, execution, outcome),
	);
	const result = resultOf(finished);
	const { id: execution_id, route, status } = finished;
	gateway.log.info(
		{ execution_id, route, status, correlation_id: result.correlation_id },
		'Executed',
	);
	return result;
}
