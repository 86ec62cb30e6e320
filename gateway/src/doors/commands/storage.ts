import type { Command } from 'commander';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { HermesError } from '../../../../core/error';
import { moveDatabase } from '../../platform/database/move';
import { isPostgresUrl, openDatabase } from '../../platform/database/open';
import { readSettings } from '../../platform/settings';

/** Opening a mistyped path would make an empty database, and copy that. */
function sqliteFile(otherwise: string): string {
	const { databaseUrl } = readSettings();
	if (databaseUrl.includes('://'))
		throw new Error(`HERMES_DATABASE_URL is not a SQLite file. ${otherwise}`);
	if (existsSync(databaseUrl)) return databaseUrl;
	throw new Error(`There is no database at ${resolve(databaseUrl)}. Set HERMES_DATABASE_URL.`);
}

/** The store's own message is written for an agent's request. */
function explainOutage(error: unknown): never {
	if (!(error instanceof HermesError)) throw error;
	throw new Error(
		`The move failed (${String(error.details?.cause)}). Check the host, database name, user and password in --to, and the free space. The SQLite file is unchanged.`,
	);
}

async function migrate({ to }: { to: string }): Promise<void> {
	if (!isPostgresUrl(to))
		throw new Error('--to must be an address like postgres://user:password@host:5432/database.');
	const source = await openDatabase(sqliteFile('Set it to the file to move.'));
	try {
		if (!source.joinAsServer())
			throw new Error('A gateway is serving this database. Stop it, then run this again.');
		const target = await openDatabase(to).catch(explainOutage);
		const counts = await moveDatabase(source, target).catch(explainOutage).finally(target.close);
		for (const [table, count] of Object.entries(counts)) console.log(`${table}: ${count}`);
	} finally {
		await source.close();
	}
	console.log(
		`All rows were copied. Set HERMES_DATABASE_URL to the new address and HERMES_AUDIT_KEY_FILE to ${resolve(readSettings().auditKeyFile)}. The SQLite file can no longer be served.`,
	);
}

async function backup(file: string): Promise<void> {
	const keep = `Also keep the audit key, ${resolve(readSettings().auditKeyFile)}, and your config.`;
	const path = sqliteFile(`Back up PostgreSQL with pg_dump. ${keep}`);
	// Loaded here, since it brings in the SQLite driver.
	(await import('../../platform/database/backup')).backUp(path, resolve(file));
	console.log(`Wrote ${file}. ${keep}`);
}

export function storageCommands(program: Command): void {
	program
		.command('migrate')
		.description('copy the SQLite database into an empty PostgreSQL database')
		.requiredOption('--to <url>', 'a postgres:// address')
		.action(migrate);

	program
		.command('backup')
		.description('copy the SQLite database, also while it is served')
		.argument('<file>', 'a new file')
		.action(backup);
}
