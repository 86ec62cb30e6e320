import { mailNotice } from '../doors/email/notices';
import { serveSlack } from '../doors/slack/listen';
import { postToSlack } from '../doors/slack/post';
import { tellTelegram } from '../doors/telegram/notices';
import { serveTelegram } from '../doors/telegram/run';
import { indexActivity } from '../flows/activity/activity';
import { followApprovals } from '../flows/agentTasks/actions';
import { startTurn } from '../flows/agentTasks/start';
import { watchRuns } from '../flows/agentTasks/watch';
import { purgeOldPayloads } from '../flows/audit/purge';
import { writeCheckpoint } from '../flows/audit/sign';
import { runTimers } from '../flows/approvals/batches';
import { followConsole } from '../flows/policy/consolePolicy';
import { lateCounting } from '../flows/policy/countPast';
import { deliverEvents } from '../flows/events/deliverEvents';
import { EVENTFORGE_POLL_MS, watchEvents } from '../flows/eventforge/watch';
import { expireApprovals } from '../flows/approvals/expire';
import { fireReminders } from '../flows/events/fireReminders';
import { removeEndedSubscriptions } from '../flows/events/subscribe';
import type { Config, Gateway } from '../flows/gateway';
import { pastReader } from '../flows/policy/readPast';
import { clockRecovery, leaseRecovery } from '../flows/unclear/recover';
import { removeOldRecords } from '../flows/retention';
import { approvedRunner } from '../flows/approvals/runApproved';
import { releaseReviews } from '../flows/approvals/releaseReviews';
import { settleUnknown } from '../flows/unclear/settle';
import { monotonic } from '../platform/clock';
import { WATCH_MS } from '../platform/lease';
import { logFailure } from '../platform/log';
import { chainEntries } from '../records/audit/append';

type Job = {
	/** With nothing to do it must only read. It gives true if it has more to do at once. */
	run(gateway: Gateway, stopped: AbortSignal): Promise<unknown>;
	/** The rest after a run. Without one it runs at every tick, and after `gateway.wake()`. */
	restMs?(config: Config): number;
	restAfterFaultMs?: number;
};

const TICK_MS = 250;
const MINUTE = 60_000;

function deliver(gateway: Gateway): Promise<void> {
	return deliverEvents(gateway, { slack: postToSlack, email: mailNotice, telegram: tellTelegram });
}

function listJobs(): Job[] {
	return [
		{ run: leaseRecovery(), restMs: () => WATCH_MS },
		{ run: deliver },
		{ run: runTimers },
		{ run: expireApprovals },
		{ run: approvedRunner() },
		{ run: releaseReviews },
		{ run: settleUnknown },
		{ run: fireReminders },
		{ run: removeEndedSubscriptions, restMs: () => MINUTE },
		{ run: startTurn },
		{ run: watchRuns },
		{ run: followApprovals, restMs: () => 500 },
		{ run: watchEvents, restMs: () => EVENTFORGE_POLL_MS },
		{ run: serveTelegram, restMs: () => WATCH_MS },
		{ run: serveSlack, restMs: () => WATCH_MS, restAfterFaultMs: 5000 },
		{ run: followConsole, restMs: () => 1000 },
		{ run: lateCounting(), restMs: () => 1000 },
		{ run: pastReader(), restMs: () => 1000 },
		{ run: chainEntries, restMs: () => 200 },
		{ run: indexActivity, restMs: () => 1000 },
		{ run: writeCheckpoint, restMs: () => 1000, restAfterFaultMs: MINUTE },
		{
			run: purgeOldPayloads,
			restMs: ({ audit }) => Math.min(audit.purge_payloads_after ?? 0, MINUTE),
		},
		{ run: removeOldRecords, restMs: () => MINUTE },
	];
}

/** Gives the function that runs the job soon, unless it is resting. It never runs beside itself. */
function schedule(gateway: Gateway, job: Job, stopped: AbortSignal): () => void {
	let [isWanted, isRunning, restsUntil] = [false, false, 0];
	function want(): void {
		if (isWanted || monotonic() < restsUntil) return;
		isWanted = true;
		// Deferred, so that a transaction that wakes the jobs can commit first.
		setImmediate(run);
	}
	async function run(): Promise<void> {
		if (isRunning || stopped.aborted) return;
		[isWanted, isRunning] = [false, true];
		let restMs = job.restMs?.(gateway.config) ?? 0;
		try {
			if ((await job.run(gateway, stopped)) === true) [isWanted, restMs] = [true, 0];
		} catch (err) {
			logFailure(gateway, err, { job: job.run.name }, 'A background job failed');
			restMs = job.restAfterFaultMs ?? restMs;
		}
		// It may have been woken while it ran.
		const isWantedAgain = isWanted;
		[isWanted, isRunning, restsUntil] = [false, false, monotonic() + restMs];
		if (isWantedAgain) want();
	}
	return want;
}

/** Runs all the background work until `stopped` fires. */
export function startScheduler(gateway: Gateway, stopped: AbortSignal): void {
	const recoverClock = schedule(gateway, { run: clockRecovery() }, stopped);
	const jobs = [recoverClock, ...listJobs().map((job) => schedule(gateway, job, stopped))];
	gateway.wake = () => jobs.forEach((want) => want());
	// It ends the waits from before the start. A tick later it would end new ones too.
	recoverClock();
	const timer = setInterval(gateway.wake, TICK_MS);
	stopped.addEventListener('abort', () => clearInterval(timer));
}
