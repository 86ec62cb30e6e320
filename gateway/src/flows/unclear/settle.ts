import { HermesError } from '../../../../core/error';
import { backoffMs, type Pace } from '../../../../core/retry';
import { now } from '../../platform/clock';
import { keepLease, type Lease } from '../../platform/lease';
import { logFailure } from '../../platform/log';
import { findDueToSettle, findExecution } from '../../records/executions/read';
import {
	executedAction,
	type ExecutionOutcome,
	type ExecutionRow,
} from '../../records/executions/row';
import {
	postponeSettling,
	settleExecution,
	stopSettling,
} from '../../records/executions/transitions';
import { takeLease, type TakenLease } from '../../records/leases';
import { isPaused } from '../../records/pauses';
import type { Gateway } from '../gateway';
import { attemptSteps } from '../actions/perform';
import { destinationOf, prepare } from '../actions/routeRegistry';
import { checkNotEnded } from './resend';

const HOUR = 3_600_000;
const PACE: Pace = { shortestMs: 1000, share: 1 / 4, longestMs: HOUR };
/** Providers keep an idempotency key for a day. After that a repeat would be a second call. */
const OLDEST_MS = 20 * HOUR;
/** Each holds a connection open. */
const MOST_AT_ONCE = 1000;
let underWay = 0;

/** Gives nothing if there is no use in asking again. */
async function askProvider(
	gateway: Gateway,
	execution: ExecutionRow,
	lease: Lease,
): Promise<ExecutionOutcome | undefined> {
	if (now() - execution.created_at >= OLDEST_MS) return undefined;
	// The service that made the call, even if a workflow has claimed its route since.
	const prepared = prepare(gateway.handlers.get(execution.route), executedAction(execution));
	if (prepared instanceof HermesError || !prepared.settle) return undefined;
	// Another host knows nothing of it, and its "no such record" would pass for "not done".
	if (execution.destination !== null && execution.destination !== destinationOf(prepared))
		return undefined;
	const { outcome, isForPerson } = await attemptSteps(gateway, { execution, prepared }, lease, [
		prepared.settle,
	]);
	return isForPerson ? undefined : outcome;
}

type Taken = { grant: TakenLease; execution: ExecutionRow };

function take({ db }: Gateway, id: string): Promise<Taken | undefined> {
	return db.transaction(async (tx) => {
		const grant = await takeLease(tx, 'settle', id);
		// Read under the lease, since its last holder may have just finished with it.
		const execution = grant && (await findExecution(tx, id));
		if (grant && execution && (execution.settle_at ?? Infinity) <= now())
			return { grant, execution };
		await grant?.release(tx);
		return undefined;
	});
}

async function settleOne(gateway: Gateway, { grant, execution }: Taken): Promise<void> {
	const { db } = gateway;
	const lease = keepLease(db, grant);
	// One attempt can make several calls, seconds apart, and confirms its lease before each.
	const confirm = (): Promise<void> => checkNotEnded(gateway, execution).then(lease.confirm);
	const outcome = await askProvider(gateway, execution, { ...lease, confirm }).finally(lease.end);
	await db.transaction(async (tx) => {
		if (!(await grant.release(tx))) return;
		const age = now() - execution.created_at;
		if (outcome && outcome.status !== 'unknown')
			await settleExecution(tx, gateway, execution, outcome);
		else if (outcome && age < HOUR) await postponeSettling(tx, execution, backoffMs(PACE, age));
		else await stopSettling(tx, execution);
	});
	gateway.wake();
}

/** Asks providers about unknown outcomes, for an hour. What is left goes to a person. */
export async function settleUnknown(gateway: Gateway): Promise<boolean> {
	const due = underWay < MOST_AT_ONCE ? await findDueToSettle(gateway.db) : [];
	if (due.length === 0 || (await isPaused(gateway.db))) return false;
	const taken = (await Promise.all(due.map(({ id }) => take(gateway, id)))).filter((one) => !!one);
	for (const one of taken) {
		underWay++;
		// Not awaited, so that a provider that hangs holds up no other.
		settleOne(gateway, one)
			.catch((error: unknown) =>
				logFailure(
					gateway,
					error,
					{ execution_id: one.execution.id },
					'An unknown was not settled',
				),
			)
			.finally(() => underWay--);
	}
	return taken.length > 0;
}
