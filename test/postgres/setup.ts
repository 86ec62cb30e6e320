import { PostgresProcess } from '../../scripts/lib/postgres';
import prepareQuickCli from '../support/quickCli/setup';
import { psql } from '../support/store';
import { startPgBouncer } from './pgBouncer';

export default async function setUp() {
	await prepareQuickCli();
	const cluster = (globalThis.cluster = new PostgresProcess());
	await cluster.start();
	const url = await cluster.createDatabase();
	if (process.env.HERMES_TEST_PGBOUNCER) globalThis.bouncer = await startPgBouncer(url);
	process.env.HERMES_TEST_POSTGRES = globalThis.bouncer?.through(url) ?? url;
	// No test cuts the power, and making and dropping databases is slow with it.
	psql(url, 'ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()');
}
