import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '../log';
import { sharedCommit, type Share, type Writer } from './commit';
import {
	isRefusal,
	LockedOut,
	LostRace,
	storeUnavailable,
	type Database,
	type Transaction,
} from './database';

type Job = {
	work(tx: Transaction): Promise<unknown>;
	resolve(value: unknown): void;
	reject(error: unknown): void;
	racesLost: number;
};

type Lanes = {
	begin(): Promise<Writer>;
	/** How many commits may be under way at once. */
	count: number;
	jobsPerCommit: number;
	/** Whether the jobs of a commit run side by side, so that they share their round trips. */
	isSideBySide?: boolean;
	/** Where jobs go when their commit was spoilt. By default they stay. */
	retryIn?: Queue;
};

type Queue = {
	add(job: Job): void;
	transaction: Database['transaction'];
	idle(): Promise<void>;
};

/** Each lost race is another's win, so only a fault can lose this often. */
const MOST_RACES = 100;
const LOCKED_REST_MS = 200;

/** Gives what to tell the job once it is committed. Throws if it has spoilt the commit. */
async function runJob(job: Job, share: Share): Promise<() => void> {
	try {
		const value = await job.work(share);
		return () => job.resolve(value);
	} catch (error) {
		// A refusal before any write leaves nothing to undo. Savepoints would cost every job.
		if (share.hasWritten || !isRefusal(error)) throw error;
		return () => job.reject(error);
	} finally {
		share.end();
	}
}

/** Gives the error if nothing was committed, and the jobs that it is about. */
async function commitTogether(
	{ begin, isSideBySide }: Lanes,
	jobs: Job[],
): Promise<{ error: unknown; blamed: Job[] } | undefined> {
	let writer: Writer | undefined;
	let blamed = jobs;
	try {
		writer = await begin();
		const { join, flush } = sharedCommit(writer, isSideBySide);
		const answers: Array<() => void> = [];
		if (isSideBySide) {
			const errors: unknown[] = [];
			const ends = jobs.map((job) =>
				runJob(job, join()).then(
					(answer) => answers.push(answer),
					(error) => errors.push(error),
				),
			);
			await Promise.all(ends);
			// One failed statement fails all that follow it, so which job it was is found out apart.
			if (errors.length > 0 && jobs.length > 1 && !isOutage(errors[0])) blamed = [];
			if (errors.length > 0) throw errors[0];
		} else {
			for (const job of jobs) {
				blamed = [job];
				answers.push(await runJob(job, join()));
			}
			blamed = jobs;
		}
		await flush();
		await writer.commit();
		for (const answer of answers) answer();
		return undefined;
	} catch (error) {
		await writer?.rollback();
		return { error, blamed };
	}
}

/** Group commit: transactions that are waiting share one write to disk. */
export function commitQueue(lanes: Lanes): Queue {
	const waiting: Job[] = [];
	const busy = new Set<Promise<unknown>>();
	let lanesInUse = 0;
	let isGathering = false;

	function track(work: Promise<unknown>): void {
		busy.add(work);
		void work.then(() => busy.delete(work));
	}

	async function commit(jobs: Job[]): Promise<void> {
		const { error, blamed } = (await commitTogether(lanes, jobs)) ?? {};
		lanesInUse--;
		const isFinal = (job: Job): boolean =>
			!(error instanceof LostRace) || ++job.racesLost > MOST_RACES;
		const failed = blamed?.filter(isFinal) ?? jobs;
		const again = jobs.filter((job) => !failed.includes(job));
		if (blamed)
			for (const job of failed)
				job.reject(error instanceof LockedOut ? storeUnavailable('locked') : error);
		if (lanes.retryIn) again.forEach(lanes.retryIn.add);
		// A locked-out job rests outside its lane, so that it holds up no job that needs no such lock.
		else if (error instanceof LockedOut)
			track(sleep(LOCKED_REST_MS).then(() => again.forEach(add)));
		else waiting.unshift(...again);
		gather();
	}

	function gather(): void {
		if (isGathering || waiting.length === 0 || lanesInUse === lanes.count) return;
		isGathering = true;
		// Lets the requests that have arrived meanwhile join in.
		track(
			setImmediate().then(() => {
				isGathering = false;
				while (waiting.length > 0 && lanesInUse < lanes.count) {
					lanesInUse++;
					track(commit(waiting.splice(0, lanes.jobsPerCommit)));
				}
			}),
		);
	}

	function add(job: Job): void {
		waiting.push(job);
		gather();
	}

	return {
		add,
		transaction: <T>(work: (tx: Transaction) => Promise<T>) =>
			new Promise<T>((resolve, reject) => add({ work, resolve, reject, racesLost: 0 })),
		async idle() {
			while (busy.size > 0) await Promise.all(busy);
		},
	};
}
