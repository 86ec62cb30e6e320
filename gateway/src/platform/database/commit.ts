import { LostRace, type Dialect, type Sql, type Transaction } from './database';

/** A connection that is inside a transaction. */
export type Writer = Sql & {
	dialect: Dialect;
	lock: Transaction['lock'];
	commit(): Promise<void>;
	/** Never throws. */
	rollback(): Promise<void>;
};

type Write = (tx: Transaction, items: never[]) => Promise<void>;

type Gathering = { items: unknown[]; runner: Share; answers: Promise<unknown[]> };

/** One job's part in a commit. */
export type Share = Transaction & {
	hasWritten: boolean;
	waitsFor?: Share;
	ended: Promise<void>;
	end(): void;
};

/** What the jobs of one commit have in common. */
export function sharedCommit(
	writer: Writer,
	isSideBySide = false,
): { join(): Share; flush(): Promise<void> } {
	const remembered = new Map<string, unknown>();
	const deferred = new Map<Write, unknown[]>();
	const taken = new Map<string, Promise<void>>();
	const holders = new Map<string, Share>();
	const gatherings = new Map<string, Gathering>();

	/** The database sees one transaction, so among its jobs a lock is passed on here. */
	async function lock(share: Share, name: string): Promise<void> {
		for (let holder = holders.get(name); holder && holder !== share; holder = holders.get(name)) {
			for (let other: Share | undefined = holder; other; other = other.waitsFor)
				if (other === share) throw new LostRace('Transactions kept waiting for each other.');
			share.waitsFor = holder;
			await holder.ended;
			share.waitsFor = undefined;
		}
		holders.set(name, share);
		if (!taken.has(name)) taken.set(name, writer.lock(name));
		await taken.get(name);
	}

	function gather(name: string, work: (sql: Sql, items: never[]) => Promise<unknown[]>): Gathering {
		const [items, runner] = [[], join()];
		// By the next tick, every job has gone as far as it can without the database.
		const answers = new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve))).then(
			() => {
				gatherings.delete(name);
				return work(runner, items);
			},
		);
		const gathering = { items, runner, answers };
		gatherings.set(name, gathering);
		return gathering;
	}

	function join(): Share {
		const held: string[] = [];
		let announceEnd: () => void;
		const share: Share = {
			dialect: writer.dialect,
			remembered,
			hasWritten: false,
			ended: new Promise((resolve) => (announceEnd = resolve)),
			end() {
				for (const name of held) if (holders.get(name) === share) holders.delete(name);
				announceEnd();
			},
			all(text, ...values) {
				share.hasWritten ||= !text.startsWith('SELECT');
				return writer.all(text, ...values);
			},
			run(text, ...values) {
				share.hasWritten = true;
				return writer.run(text, ...values);
			},
			async together<Item, Answer>(
				name: string,
				item: Item,
				work: (sql: Sql, items: Item[]) => Promise<Answer[]>,
			) {
				if (!isSideBySide) return (await work(share, [item]))[0];
				const { items, runner, answers } = gatherings.get(name) ?? gather(name, work);
				const place = items.push(item) - 1;
				const answer = (await answers)[place] as Answer;
				share.hasWritten ||= runner.hasWritten;
				return answer;
			},
			lock(name) {
				held.push(name);
				return lock(share, name);
			},
			beforeCommit(write, item) {
				share.hasWritten = true;
				if (!deferred.get(write)?.push(item)) deferred.set(write, [item]);
			},
		};
		return share;
	}

	async function flush(): Promise<void> {
		const share = join();
		await Promise.all([...deferred].map(([write, items]) => write(share, items as never[])));
	}

	return { join, flush };
}
