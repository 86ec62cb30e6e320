import { DatabaseSync } from '@photostructure/sqlite';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { copyFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { findPostgres } from '../../scripts/lib/postgres';

/** A database of the cluster that `npm run test:postgres` starts. */
const CLUSTER = process.env.HERMES_TEST_POSTGRES;
export const ON_POSTGRES = Boolean(CLUSTER);

const isPostgres = (url) => url.startsWith('postgres://');

export function psql(url, input) {
	const flags = ['-qAtX', '-v', 'ON_ERROR_STOP=1', url];
	const options = { input, encoding: 'utf8', maxBuffer: Infinity };
	return execFileSync(join(findPostgres(), 'psql'), flags, options);
}

/** The URL of a new database on the store under test: empty, or a copy of a closed one. */
export function newDatabase(folder, original) {
	if (!ON_POSTGRES) {
		const file = join(folder, 'hermes.sqlite');
		if (original) copyFileSync(original, file);
		return file;
	}
	const name = `hermes_${randomUUID().slice(0, 8)}`;
	// PgBouncer keeps its connections to a database that nothing uses any more.
	if (original)
		psql(
			CLUSTER,
			`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${basename(original)}'`,
		);
	psql(CLUSTER, `CREATE DATABASE ${name} TEMPLATE ${original ? basename(original) : 'template1'}`);
	return new URL(name, CLUSTER).href;
}

/** A SQLite file goes with its folder. */
export function dropDatabase(url) {
	if (ON_POSTGRES && isPostgres(url)) psql(CLUSTER, `DROP DATABASE ${basename(url)} WITH (FORCE)`);
}

function inFile(path, work) {
	const database = new DatabaseSync(path, { timeout: 5000 });
	try {
		return work(database);
	} finally {
		database.close();
	}
}

/** On PostgreSQL a running gateway chains its entries a moment after it stores them. */
function awaitChain(url) {
	psql(
		url,
		`DO $$ BEGIN FOR i IN 1..40 LOOP EXIT WHEN NOT EXISTS (SELECT 1 FROM audit_unchained); PERFORM pg_sleep(0.05); END LOOP; END $$`,
	);
}

/** What a gateway has stored in a table, in the order of its first column. */
export function rowsOf({ env: { HERMES_DATABASE_URL: url } }, table) {
	const text = `SELECT * FROM ${table} ORDER BY 1`;
	if (!isPostgres(url))
		return inFile(url, (database) =>
			database
				.prepare(text)
				.all()
				.map((row) => ({ ...row })),
		);
	if (table === 'audit_entries') awaitChain(url);
	return JSON.parse(psql(url, `SELECT coalesce(json_agg(t), '[]') FROM (${text}) t`));
}

/** Changes a gateway's database behind its back, in one transaction. */
export function runSql({ env: { HERMES_DATABASE_URL: url } }, statements) {
	if (isPostgres(url)) psql(url, `BEGIN; ${statements}; COMMIT`);
	else inFile(url, (database) => database.exec(`BEGIN IMMEDIATE; ${statements}; COMMIT`));
}
