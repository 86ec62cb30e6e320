import { setImmediate } from 'node:timers/promises';
import { isRefusal, type Database, type Sql, type SqlValue } from './database';

/** A connection that holds the store's one write lock between `begin` and `commit`. */
export type Writer = Sql & {
	begin(): Promise<void>;
	commit(): Promise<void>;
	/** Never throws. */
	rollback(): Promise<void>;
};

type Job = {
	work(tx: Sql): Promise<unknown>;
	resolve(value: unknown): void;
	reject(error: unknown): void;
};

/** Keeps one replica from holding the lock for long. */
const LARGEST_BATCH = 128;
const BUSY_TABLES = /^(INSERT INTO (executions|audit_entries|limit_usage)|UPDATE executions) /;

/** Gives the jobs that must run again, because another spoilt the transaction they were in. */
async function commitTogether(writer: Writer, jobs: Job[]): Promise<Job[]> {
	let isDirty = false;
	const memo = new Map<string, unknown>();
	function beforeWrite(text: string): void {
		isDirty = true;
		if (!BUSY_TABLES.test(text)) memo.clear();
	}
	const tx: Sql = {
		memo,
		all<Row>(text: string, ...values: SqlValue[]) {
			if (!text.startsWith('SELECT')) beforeWrite(text);
			return writer.all<Row>(text, ...values);
		},
		run(text, ...values) {
			beforeWrite(text);
			return writer.run(text, ...values);
		},
	};
	const answers: Array<() => void> = [];
	try {
		await writer.begin();
		for (const job of jobs) {
			isDirty = false;
			try {
				const value = await job.work(tx);
				answers.push(() => job.resolve(value));
			} catch (error) {
				// A refusal before any write leaves nothing to undo. Savepoints would cost every job.
				if (!isDirty && isRefusal(error)) answers.push(() => job.reject(error));
				else {
					await writer.rollback();
					job.reject(error);
					return jobs.filter((other) => other !== job);
				}
			}
		}
		await writer.commit();
		for (const answer of answers) answer();
	} catch (error) {
		await writer.rollback();
		for (const job of jobs) job.reject(error);
	}
	return [];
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
		transaction: <T>(work: (tx: Sql) => Promise<T>) =>
			new Promise<T>((resolve, reject) => {
				waiting.push({ work, resolve, reject });
				draining ??= drain();
			}),
		async idle() {
			while (draining) await draining;
		},
	};
}
