import { startTurn } from './agentTasks/start';
import { watchRuns } from './agentTasks/watch';
import { expireApprovals } from './approvals/expire';
import { runApproved } from './approvals/run';
import { purgeOldPayloads } from './audit/purge';
import { writeCheckpoint, writeLastCheckpoint } from './audit/signer';
import { deliverDue } from './events/deliverDue';
import { recoverAbandoned } from './executions/lease';
import { settleUnknown } from './executions/settle';
import type { Gateway } from './gateway';
import { logFailure } from './operations/log';
import { removeOldRecords } from './operations/retention';
import { SERVICES } from './services';

/** With nothing to do, a job must only read. */
type Job = (gateway: Gateway) => Promise<void>;

const JOBS: Job[] = [
	deliverDue,
	expireApprovals,
	runApproved,
	recoverAbandoned,
	settleUnknown,
	startTurn,
	watchRuns,
	writeCheckpoint,
	purgeOldPayloads,
	removeOldRecords,
	...Object.values(SERVICES).flatMap(({ job }) => job ?? []),
];
const INTERVAL_MS = 250;

/** Runs each job at intervals and after `gateway.wake()`. Gives the function that stops this. */
export function startBackground(gateway: Gateway): () => void {
	const due = new Set<Job>();
	const running = new Set<Job>();
	let isStopped = false;

	async function run(job: Job): Promise<void> {
		if (isStopped || running.has(job) || !due.delete(job)) return;
		running.add(job);
		try {
			await job(gateway);
		} catch (err) {
			logFailure(gateway, err, { job: job.name }, 'A background job failed');
		}
		running.delete(job);
		// It may have been woken while it ran.
		setImmediate(run, job);
	}

	gateway.wake = () => {
		for (const job of JOBS.filter((job) => !due.has(job))) {
			due.add(job);
			// Deferred, so that a transaction that wakes the jobs can commit first.
			setImmediate(run, job);
		}
	};
	const timer = setInterval(gateway.wake, INTERVAL_MS);
	return () => {
		isStopped = true;
		clearInterval(timer);
		// After the last running call has stored its outcome, and before the database closes.
		process.prependOnceListener('beforeExit', () => writeLastCheckpoint(gateway));
	};
}
