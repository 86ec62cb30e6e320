import { setTimeout as sleep } from 'node:timers/promises';
import { headerSafe } from '../../../../core/api';
import { isObject, type JsonObject } from '../../../../core/json';
import type { HermesResult } from '../../../../core/result';
import { now } from '../../platform/clock';
import { keepLease, LeaseLost, type Lease, type LeaseGrant } from '../../platform/lease';
import { findExecution } from '../../records/executions/read';
import {
	nextTryBy,
	resultOf,
	type ExecutionOutcome,
	type ExecutionRow,
} from '../../records/executions/row';
import { finishExecution, saveExecutionNotes } from '../../records/executions/transitions';
import { inDoubt } from '../../services/outcome';
import type { Attempt, Prepared } from '../../services/service';
import { putBack } from '../approvals/putBack';
import type { Gateway } from '../gateway';
import { checkMayResend, ResendRefused } from '../unclear/resend';
import { replay } from './reply';

/** An execution that this gateway has the right to work on. */
export type Reserved = {
	execution: ExecutionRow;
	prepared: Prepared;
	grant: LeaseGrant;
	retryWithinMs?: number;
};

const OUTAGE_SECONDS = 60;

function attemptAt(gateway: Gateway, execution: ExecutionRow, lease: Lease): Attempt {
	const { db, settings } = gateway;
	const attempt: Attempt = {
		db,
		settings,
		lease,
		executionId: execution.id,
		requester: execution.requester,
		correlationId: headerSafe(execution.correlation_id ?? execution.id),
		notes: JSON.parse(execution.notes ?? '{}') as JsonObject,
		async saveNotes(notes) {
			if (!(await lease.whileHeld((tx) => saveExecutionNotes(tx, execution, notes))))
				throw new LeaseLost();
			attempt.notes = notes;
		},
		checkMayResend: () => checkMayResend(gateway, execution),
	};
	return attempt;
}

function withUnused(outcome: ExecutionOutcome, unused_fields: string[]): ExecutionOutcome {
	if (unused_fields.length === 0 || !isObject(outcome.result)) return outcome;
	return { ...outcome, result: { ...outcome.result, unused_fields } };
}

/** Gives the outcome of the first step that can tell, without secrets, and whether only a person can. */
export async function attemptSteps(
	gateway: Gateway,
	{ execution, prepared, retryWithinMs }: Omit<Reserved, 'grant'>,
	lease: Lease,
	steps: Array<Prepared['settle']>,
): Promise<{ outcome: ExecutionOutcome; isForPerson?: boolean }> {
	const attempt = attemptAt(gateway, execution, lease);
	attempt.retryWithinMs = retryWithinMs;
	let doubt: ExecutionOutcome | undefined;
	let isForPerson = false;
	for (const step of steps.filter((given) => given !== undefined)) {
		try {
			await lease.confirm();
			const outcome = await step(attempt);
			if (outcome.status !== 'unknown')
				return { outcome: gateway.redact(withUnused(outcome, prepared.unused)) };
			doubt ??= outcome;
		} catch (error) {
			isForPerson = error instanceof ResendRefused && !error.isForNow;
			if (!(error instanceof LeaseLost || error instanceof ResendRefused))
				gateway.log.error({ err: error, execution_id: execution.id }, 'A service failed midway');
			doubt ??= inDoubt('The gateway failed midway.');
		}
	}
	return {
		outcome: gateway.redact(doubt ?? inDoubt('The service can no longer be asked.')),
		isForPerson,
	};
}

/** Gives the record as it now stands, which is another's if the lease was lost. */
async function storeOutcome(
	gateway: Gateway,
	execution: ExecutionRow,
	{ retryInMs, ...outcome }: ExecutionOutcome,
): Promise<ExecutionRow | undefined> {
	const { db } = gateway;
	const { error } = outcome;
	const finished = await (execution.approval_id && error && retryInMs !== undefined
		? db.transaction((tx) => putBack(tx, gateway, execution, error, retryInMs))
		: db.sharedTransaction((tx) => finishExecution(tx, gateway, execution, outcome)));
	if (finished) return finished;
	const facts = { execution_id: execution.id, status: outcome.status };
	gateway.log.warn(facts, 'An outcome came after its execution had ended, and was not stored');
	return findExecution(gateway.db, execution.id);
}

/** Keeps trying through an outage. If that is too long, the lease lapses and the record says unknown. */
async function storeLater(
	gateway: Gateway,
	execution: ExecutionRow,
	outcome: ExecutionOutcome,
): Promise<void> {
	for (let second = 0; second < OUTAGE_SECONDS; second++) {
		await sleep(1000);
		if (await storeOutcome(gateway, execution, outcome).catch(() => false)) return;
	}
	gateway.log.error(
		{ execution_id: execution.id, status: outcome.status },
		'An outcome could not be stored',
	);
}

/** The only place where an action first takes effect. Its attempt is on disk already. Never throws. */
export async function perform(
	gateway: Gateway,
	reserved: Reserved,
	onOutcome?: (outcome: ExecutionOutcome) => void,
): Promise<HermesResult> {
	const { execution, prepared, grant } = reserved;
	const lease = keepLease(gateway.db, grant);
	const { outcome } = await attemptSteps(gateway, reserved, lease, [
		prepared.perform,
		prepared.settle,
	]);
	onOutcome?.(outcome);
	const stored = await storeOutcome(gateway, execution, outcome).catch(() => undefined);
	if (stored) lease.end();
	else void storeLater(gateway, execution, outcome).finally(lease.end);
	// What was seen to happen is told even if it is not stored: an error would read as "it did not run".
	const isStoredTruer = stored && (stored.status === 'completed' || outcome.status !== 'completed');
	// Nor is a caller told "failed" of what the gateway may yet try again.
	const mayGoAgain = stored
		? nextTryBy(stored) === 'gateway'
		: execution.approval_id && outcome.retryInMs !== undefined;
	const result = mayGoAgain
		? replay(execution, false, execution.requester).result
		: resultOf(
				isStoredTruer
					? stored
					: { ...execution, outcome: JSON.stringify(outcome), finished_at: now() },
			);
	const { id: execution_id, route } = execution;
	gateway.log.info(
		{ execution_id, route, status: result.status, correlation_id: result.correlation_id },
		'Executed',
	);
	return result;
}
