import { setImmediate } from 'node:timers/promises';
import {
	Interrupted,
	isRefusal,
	LostRace,
	type Database,
	type Dialect,
	type Sql,
	type SqlValue,
	type Transaction,
} from './database';

/** A connection that holds the store's one write lock between `begin` and `commit`. */
export type Writer = Sql & {
	dialect: Dialect;
	lock: Transaction['lock'];
	begin(): Promise<void>;
	commit(): Promise<void>;
	/** Never throws. */
	rollback(): Promise<void>;
};

type Job = {
	work(tx: Transaction): Promise<unknown>;
	resolve(value: unknown): void;
	reject(error: unknown): void;
	racesLost: number;
};

/** Keeps one replica from holding the lock for long. */
const LARGEST_BATCH = 128;
/** Each lost race is another's win, so only a fault can lose this often. */
const MOST_RACES = 100;

/** What the jobs of one commit share. */
function sharedTransaction(
	writer: Writer,
): Transaction & { writes: number; flush(): Promise<void> } {
	const locks = new Set<string>();
	const deferred = new Map<(tx: Transaction, items: never[]) => Promise<void>, unknown[]>();
	const tx = {
		dialect: writer.dialect,
		writes: 0,
		remembered: new Map<string, unknown>(),
		all<Row>(text: string, ...values: SqlValue[]): Promise<Row[]> {
			if (!text.startsWith('SELECT')) tx.writes++;
			return writer.all<Row>(text, ...values);
		},
		run(text: string, ...values: SqlValue[]): Promise<number> {
			tx.writes++;
			return writer.run(text, ...values);
		},
		async lock(name: string): Promise<void> {
			if (!locks.has(name)) await writer.lock(name);
			locks.add(name);
		},
		beforeCommit<Item>(write: (tx: Transaction, items: Item[]) => Promise<void>, item: Item): void {
			tx.writes++;
			if (!deferred.get(write)?.push(item)) deferred.set(write, [item]);
		},
		async flush(): Promise<void> {
			for (const [write, items] of deferred) await write(tx, items as never[]);
		},
	};
	return tx;
}

/** Gives the jobs that must run again, because they lost a race or another spoilt their transaction. */
async function commitTogether(writer: Writer, jobs: Job[]): Promise<Job[]> {
	const tx = sharedTransaction(writer);
	const answers: Array<() => void> = [];
	let blamed = jobs;
	try {
		await writer.begin();
		for (const job of jobs) {
			const writesBefore = tx.writes;
			try {
				const value = await job.work(tx);
				answers.push(() => job.resolve(value));
			} catch (error) {
				// A refusal before any write leaves nothing to undo. Savepoints would cost every job.
				const isHarmless = isRefusal(error) || error instanceof Interrupted;
				if (tx.writes === writesBefore && isHarmless) answers.push(() => job.reject(error));
				else {
					blamed = [job];
					throw error;
				}
			}
		}
		await tx.flush();
		await writer.commit();
		for (const answer of answers) answer();
		return [];
	} catch (error) {
		await writer.rollback();
		const failed = blamed.filter(
			(job) => !(error instanceof LostRace) || ++job.racesLost > MOST_RACES,
		);
		for (const job of failed) job.reject(error);
		return jobs.filter((job) => !failed.includes(job));
	}
}

/** Group commit: transactions that are waiting run in turn, and share one write to disk. */
export function batched(writer: Writer): Pick<Database, 'transaction'> & { idle(): Promise<void> } {
	const waiting: Job[] = [];
	let draining: Promise<void> | undefined;
	async function drain(): Promise<void> {
		do {
			// Lets the requests that have arrived meanwhile join in.
			await setImmediate();
			waiting.unshift(...(await commitTogether(writer, waiting.splice(0, LARGEST_BATCH))));
		} while (waiting.length > 0);
		draining = undefined;
	}
	return {
		transaction: <T>(work: (tx: Transaction) => Promise<T>) =>
			new Promise<T>((resolve, reject) => {
				waiting.push({ work, resolve, reject, racesLost: 0 });
				draining ??= drain();
			}),
		async idle() {
			while (draining) await draining;
		},
	};
}
