import {
	DatabaseSync,
	type DatabaseSyncInstance,
	type StatementSyncInstance,
} from '@photostructure/sqlite';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../../../core/retry';
import { commitQueue } from './commitQueue';
import type { Writer } from './commit';
import { storeUnavailable, type Database, type Sql, type SqlValue } from './database';

const OUTAGE = /^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN|CORRUPT|NOMEM)/;
const BUSY_TIMEOUT_MS = 10_000;

const codeOf = (error: unknown): string =>
	(error as { sqliteCodeName?: string }).sqliteCodeName ?? '';

/** Under WAL, less than FULL can lose the last commits in a power cut. So can macOS without `fullfsync`. */
export const FLUSH_TO_DISK = 'PRAGMA fullfsync = ON; PRAGMA synchronous = FULL';

// A checkpoint writes each busy page once, however often it changed, so fewer are cheaper.
// A long statement would keep its undo log in a file.
const SET_UP = `${FLUSH_TO_DISK}; PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 10000;
	PRAGMA temp_store = MEMORY`;

/** SQLite's own waiting for another process would stop this one from doing anything else. */
async function retryWhileBusy<T>(call: () => T): Promise<T> {
	// The rests are added up, so that time in which this process stood still is not held against the other.
	for (let waited = 0; ; ) {
		try {
			return call();
		} catch (error) {
			const code = codeOf(error);
			if (!code.startsWith('SQLITE_BUSY') || waited > BUSY_TIMEOUT_MS)
				throw OUTAGE.test(code) ? storeUnavailable(code) : error;
			const restMs = backoffMs({ shortestMs: 1, share: 1 / 50, longestMs: 20 }, waited);
			waited += restMs;
			await sleep(restMs);
		}
	}
}

async function connect(path: string): Promise<Sql & { close(): void }> {
	const connection = new DatabaseSync(path, { timeout: 0 });
	await retryWhileBusy(() => connection.exec(SET_UP));
	const statements = new Map<string, StatementSyncInstance>();
	function prepared(text: string): StatementSyncInstance {
		let statement = statements.get(text);
		if (!statement) statements.set(text, (statement = connection.prepare(text)));
		return statement;
	}
	return {
		all: <Row>(text: string, ...values: SqlValue[]) =>
			retryWhileBusy(() => prepared(text).all(...values) as Row[]),
		run: (text, ...values) => retryWhileBusy(() => Number(prepared(text).run(...values).changes)),
		close: () => connection.close(),
	};
}

/** Each server holds a shared lock on an empty file, which the system lifts when it dies. */
function takeSharedLock(lock: DatabaseSyncInstance): boolean {
	let isAlone = true;
	try {
		lock.exec('BEGIN EXCLUSIVE; ROLLBACK');
	} catch {
		isAlone = false;
	}
	lock.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; BEGIN; SELECT count(*) FROM sqlite_schema`);
	return isAlone;
}

export async function openSqlite(path: string): Promise<Database> {
	mkdirSync(dirname(path), { recursive: true });
	// It holds payloads, so only its owner may read it.
	closeSync(openSync(path, 'a', 0o600));
	const connection = await connect(path);
	// A second connection, so that a read never sees what is not yet committed.
	const reader = await connect(path);
	let lock: DatabaseSyncInstance | undefined;
	const writer: Writer = {
		...connection,
		dialect: 'sqlite',
		// SQLite lets only one transaction write.
		lock: async () => undefined,
		commit: async () => void (await connection.run('COMMIT')),
		// After some errors SQLite has rolled back already.
		rollback: async () => void (await connection.run('ROLLBACK').catch(() => undefined)),
	};
	const { transaction, idle } = commitQueue({
		begin: () => connection.run('BEGIN IMMEDIATE').then(() => writer),
		count: 1,
		// A cap keeps one process from holding the lock for long.
		jobsPerCommit: 128,
	});
	return {
		dialect: 'sqlite',
		all: reader.all,
		transaction,
		sharedTransaction: transaction,
		joinAsServer: () => takeSharedLock((lock = new DatabaseSync(`${path}-lock`, { timeout: 0 }))),
		async close() {
			await idle();
			for (const open of [reader, connection, lock]) open?.close();
		},
	};
}
