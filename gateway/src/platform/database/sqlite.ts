import Sqlite, { type Statement } from 'better-sqlite3';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { batched } from './batch';
import { storeUnavailable, type Database, type Sql, type SqlValue } from './database';

const OUTAGE = /^SQLITE_(FULL|IOERR|BUSY|READONLY|CANTOPEN|CORRUPT|NOMEM)/;

/** When two processes switch a new file at once, SQLite fails one of them instead of waiting. */
function useWal(connection: Sqlite.Database): void {
	try {
		connection.pragma('journal_mode = WAL');
	} catch (error) {
		if (!(error instanceof Sqlite.SqliteError) || error.code !== 'SQLITE_BUSY') throw error;
		// A transaction does wait for the other's lock.
		connection.exec('BEGIN IMMEDIATE; COMMIT');
		connection.pragma('journal_mode = WAL');
	}
}

function connect(path: string): Sql & { close(): void } {
	const connection = new Sqlite(path, { timeout: 10_000 });
	useWal(connection);
	// Under WAL the driver's default can lose the last commits in a power cut.
	connection.pragma('synchronous = FULL');
	// A checkpoint writes each busy page once, however often it changed, so fewer are cheaper.
	connection.pragma('wal_autocheckpoint = 10000');
	const statements = new Map<string, Statement>();
	async function use<T>(text: string, call: (statement: Statement) => T): Promise<T> {
		try {
			let statement = statements.get(text);
			if (!statement) statements.set(text, (statement = connection.prepare(text)));
			return call(statement);
		} catch (error) {
			throw error instanceof Sqlite.SqliteError && OUTAGE.test(error.code)
				? storeUnavailable(error.code)
				: error;
		}
	}
	return {
		all: <Row>(text: string, ...values: SqlValue[]) =>
			use(text, (statement) => statement.all(...values) as Row[]),
		run: (text, ...values) => use(text, (statement) => statement.run(...values).changes),
		close: () => connection.close(),
	};
}

/** Each server holds a shared lock on an empty file, which the system lifts when it dies. */
function takeSharedLock(lock: Sqlite.Database): boolean {
	let isAlone = true;
	try {
		lock.exec('BEGIN EXCLUSIVE; ROLLBACK');
	} catch {
		isAlone = false;
	}
	lock.pragma('busy_timeout = 10000');
	lock.exec('BEGIN; SELECT count(*) FROM sqlite_schema');
	return isAlone;
}

export function openSqlite(path: string): Database {
	mkdirSync(dirname(path), { recursive: true });
	// It holds payloads, so only its owner may read it.
	closeSync(openSync(path, 'a', 0o600));
	const writer = connect(path);
	// A second connection, so that a read never sees what is not yet committed.
	const reader = connect(path);
	let lock: Sqlite.Database | undefined;
	const command = (text: string) => async (): Promise<void> => void (await writer.run(text));
	const { transaction, idle } = batched({
		...writer,
		dialect: 'sqlite',
		// SQLite lets only one transaction write.
		lock: async () => undefined,
		begin: command('BEGIN IMMEDIATE'),
		commit: command('COMMIT'),
		// After some errors SQLite has rolled back already.
		rollback: () => command('ROLLBACK')().catch(() => undefined),
	});
	return {
		dialect: 'sqlite',
		all: reader.all,
		transaction,
		joinAsServer: () => takeSharedLock((lock = new Sqlite(`${path}-lock`, { timeout: 0 }))),
		async close() {
			await idle();
			for (const connection of [reader, writer, lock]) connection?.close();
		},
	};
}
