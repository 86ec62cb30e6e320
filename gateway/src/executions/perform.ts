import { setTimeout as sleep } from 'node:timers/promises';
import { headerSafe } from '../../../core/api';
import { isObject, type JsonObject } from '../../../core/json';
import type { HermesResult, Outcome } from '../../../core/result';
import type { Gateway } from '../gateway';
import { inDoubt, type Attempt, type Prepared } from '../services/service';
import { first, update } from '../store/database';
import { holdLease } from './lease';
import { recordOutcome, resultOf, type ExecutionRow } from './record';

export type Reserved = { execution: ExecutionRow; prepared: Prepared };

const OUTAGE_SECONDS = 60;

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
		correlationId: headerSafe(execution.correlation_id ?? executionId),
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

/** Keeps trying through an outage. If that is too long, the lease lapses and the record says unknown. */
async function storeLater(
	gateway: Gateway,
	execution: ExecutionRow,
	outcome: Outcome,
): Promise<void> {
	for (let second = 0; second < OUTAGE_SECONDS; second++) {
		await sleep(1000);
		const stored = gateway.db.transaction(async (tx) => {
			// A commit that gave no answer may have gone through.
			const open = await first(
				tx,
				"SELECT id FROM executions WHERE id = ? AND status IN ('running', 'unknown')",
				execution.id,
			);
			if (open) await recordOutcome(tx, gateway, execution, outcome);
			return true;
		});
		if (await stored.catch(() => false)) return;
	}
	gateway.log.error(
		{ execution_id: execution.id, status: outcome.status },
		'An outcome could not be stored',
	);
}

/** The only place where an action first takes effect. Its attempt is on disk already. Never throws. */
export async function perform(gateway: Gateway, reserved: Reserved): Promise<HermesResult> {
	const { execution, prepared } = reserved;
	const endLease = holdLease(gateway, execution.id);
	const outcome = await attemptSteps(gateway, reserved, [prepared.perform, prepared.settle]);
	let finished: ExecutionRow;
	try {
		finished = await gateway.db.transaction((tx) => recordOutcome(tx, gateway, execution, outcome));
		endLease();
	} catch {
		// The caller is still told what happened: an error would read as "it did not run".
		finished = { ...execution, outcome: JSON.stringify(outcome), finished_at: Date.now() };
		void storeLater(gateway, execution, outcome).finally(endLease);
	}
	const result = resultOf(finished);
	const { id: execution_id, route } = execution;
	gateway.log.info(
		{ execution_id, route, status: result.status, correlation_id: result.correlation_id },
		'Executed',
	);
	return result;
}
