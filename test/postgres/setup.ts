import { PostgresProcess } from '../../scripts/lib/postgres';
import prepareQuickCli from '../support/quickCli/setup';
import { psql } from '../support/store';

export default async function setUp() {
	await prepareQuickCli();
	const cluster = (globalThis.cluster = new PostgresProcess());
	await cluster.start();
	const url = (process.env.HERMES_TEST_POSTGRES = await cluster.createDatabase());
	// No test cuts the power, and making and dropping databases is slow with it.
	psql(url, 'ALTER SYSTEM SET fsync = off; SELECT pg_reload_conf()');
}
