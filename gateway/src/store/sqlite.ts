import Sqlite, { type Statement } from 'better-sqlite3';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Database, Sql, SqlValue } from './database';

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
	const statements = new Map<string, Statement>();
	const prepared = (text: string): Statement => {
		const statement = statements.get(text) ?? connection.prepare(text);
		statements.set(text, statement);
		return statement;
	};
	return {
		all: async <Row>(text: string, ...values: SqlValue[]) => prepared(text).all(values) as Row[],
		run: async (text, ...values) => prepared(text).run(values).changes,
		close: () => connection.close(),
	};
}

export function openSqlite(path: string): Database {
	mkdirSync(dirname(path), { recursive: true });
	// It holds payloads, so only its owner may read it.
	closeSync(openSync(path, 'a', 0o600));
	const writer = connect(path);
	// A second connection, so that a read never sees what is not yet committed.
	const reader = connect(path);
	let last: Promise<unknown> = Promise.resolve();
	async function commit<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
		await writer.run('BEGIN IMMEDIATE');
		try {
			const value = await work(writer);
			await writer.run('COMMIT');
			return value;
		} catch (error) {
			await writer.run('ROLLBACK');
			throw error;
		}
	}
	return {
		all: reader.all,
		transaction(work) {
			const done = last.then(() => commit(work));
			last = done.catch(() => undefined);
			return done;
		},
		async close() {
			await last;
			reader.close();
			writer.close();
		},
	};
}
