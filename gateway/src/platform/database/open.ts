import { HermesError, messageOf } from '../../../../core/error';
import { first, LostRace, type Database, type Transaction } from './database';
import { MIGRATIONS, type Migration } from './migrations';
import { checkNotMoved } from './move';

async function apply(tx: Transaction, { name, sql, run }: Migration): Promise<void> {
	const text = typeof sql === 'object' ? sql[tx.dialect] : sql;
	try {
		for (const statement of text?.split(';') ?? []) await tx.run(statement);
		await run?.(tx);
	} catch (error) {
		// A lost race is tried again, and an outage has its own message.
		if (error instanceof LostRace || error instanceof HermesError) throw error;
		throw new Error(
			`The database is unchanged, because the migration "${name}" failed: ${messageOf(error)}`,
		);
	}
}

async function migrate(tx: Transaction): Promise<void> {
	if (tx.dialect === 'sqlite') await checkNotMoved(tx);
	await tx.lock('migrations');
	await tx.run('CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY)');
	const row = await first<{ version: number | null }>(
		tx,
		'SELECT max(version) AS version FROM migrations',
	);
	const applied = row?.version ?? 0;
	if (applied > MIGRATIONS.length) {
		throw new Error('This database was written by a newer hermes-gateway. Upgrade to open it.');
	}
	for (let version = applied + 1; version <= MIGRATIONS.length; version++) {
		await apply(tx, MIGRATIONS[version - 1]);
		await tx.run('INSERT INTO migrations (version) VALUES (?)', version);
	}
}

export function isPostgresUrl(url: string): boolean {
	return /^postgres(ql)?:\/\//.test(url) && URL.canParse(url);
}

/** Opens the database without migrating it. */
export async function connectDatabase(url: string): Promise<Database> {
	const isPostgres = isPostgresUrl(url);
	// Taken for a path, an address would put its password into a folder's name.
	if (url.includes('://') && !isPostgres) {
		throw new Error(
			'HERMES_DATABASE_URL must be the path of a SQLite file, or a postgres:// address.',
		);
	}
	// The SQLite driver is native code, which not every machine can load.
	return isPostgres
		? (await import('./postgres')).openPostgres(url)
		: (await import('./sqlite')).openSqlite(url);
}

export async function openDatabase(url: string): Promise<Database> {
	const database = await connectDatabase(url);
	await database.transaction(migrate);
	return database;
}
