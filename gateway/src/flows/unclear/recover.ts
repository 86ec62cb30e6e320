import { timesSetBack } from '../../platform/clock';
import type { Transaction } from '../../platform/database/database';
import { lapseWatcher } from '../../platform/lease';
import { logFailure } from '../../platform/log';
import { pollRunsNow } from '../../records/agentRuns';
import { retryTasksNow } from '../../records/agentTasks/transitions';
import { retryRunsNow } from '../../records/approvals/upkeep';
import { listRunning } from '../../records/executions/read';
import { abandonExecution, retrySettlingNow } from '../../records/executions/transitions';
import { breakLease, listLeases } from '../../records/leases';
import { retryMessagesNow } from '../../records/outbox';
import { inDoubt } from '../../services/outcome';
import type { Gateway } from '../gateway';

/** A lease that is held, and how to take it from a holder that has died. */
type HeldLease = { id: string; beat: number; takeAway(tx: Transaction): Promise<unknown> };

export async function listHeld(gateway: Gateway): Promise<HeldLease[]> {
	// What was running in a gateway that died may have happened, so it is never repeated.
	const stopped = inDoubt('The gateway stopped midway.');
	const unreported = inDoubt('The workflow that ran it has not reported.');
	const running = (await listRunning(gateway.db)).map(
		(held): HeldLease => ({
			...held,
			takeAway: (tx) => abandonExecution(tx, gateway, held, held.report_by ? unreported : stopped),
		}),
	);
	const others = (await listLeases(gateway.db)).map(
		(held): HeldLease => ({
			...held,
			takeAway: (tx) => breakLease(tx, held),
		}),
	);
	return [...running, ...others];
}

export async function takeAway({ db }: Gateway, leases: HeldLease[]): Promise<void> {
	await Promise.all(leases.map((held) => db.transaction(held.takeAway)));
}

/** Gives the job that frees the work of gateways that have died or stand still. */
export function leaseRecovery(): (gateway: Gateway) => Promise<void> {
	const pickLapsed = lapseWatcher<HeldLease>();
	let isTaking = false;
	return async function recoverLeases(gateway) {
		const lapsed = pickLapsed(await listHeld(gateway));
		if (isTaking) return;
		isTaking = true;
		// Not awaited: it can wait for a frozen replica's lock, and a gap in the watching starts every count again.
		void takeAway(gateway, lapsed)
			.catch((error: unknown) =>
				logFailure(gateway, error, {}, 'A lapsed lease was not taken over'),
			)
			.finally(() => (isTaking = false));
	};
}

/**
 * Gives the job that brings the stored retries forward when the clock has been set back, as they
 * would wait until it had caught up. It also does so at the start, having seen nothing before that.
 */
export function clockRecovery(): (gateway: Gateway) => Promise<void> {
	let handled = -1;
	return async function recoverFromClockStep({ db }) {
		const steps = timesSetBack();
		if (steps === handled) return;
		await db.transaction(async (tx) => {
			for (const retryNow of [
				retryMessagesNow,
				retryRunsNow,
				retrySettlingNow,
				retryTasksNow,
				pollRunsNow,
			])
				await retryNow(tx);
		});
		handled = steps;
	};
}
