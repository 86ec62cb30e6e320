import { append, refunds } from '../gateway/support/audit';
import { FORMATS, tablesOf, useOldDatabase } from '../gateway/support/oldDatabase';
import { dropDatabase, newDatabase, rowsOf, runSql } from '../support/store';

let url, target;
beforeEach(() => {
	url = newDatabase();
	target = { env: { HERMES_DATABASE_URL: url } };
});
afterEach(() => dropDatabase(url));

const contents = (database, tables) =>
	tables.map((table) => [table, rowsOf(database, table).map(JSON.stringify).sort()]);

describe.each(FORMATS)('a database of %s', (format) => {
	const old = useOldDatabase(format);

	test('arrives whole, and is served and verified from PostgreSQL', async () => {
		const { gateway } = old;
		await append(gateway, refunds(350));
		const said = await gateway.cli('migrate', '--to', url);
		expect(said).toContain(`audit_entries: ${rowsOf(gateway, 'audit_entries').length}\n`);
		expect(said).toContain(`HERMES_AUDIT_KEY_FILE to ${gateway.folder}/hermes.audit.pem`);
		// The target makes its own Activity, which expectIntact searches.
		const tables = tablesOf(gateway).filter((name) => !name.startsWith('activity'));
		expect(contents(target, tables)).toEqual(contents(gateway, tables));
		await expect(gateway.start()).rejects.toThrow('has been moved to PostgreSQL');
		gateway.env.HERMES_DATABASE_URL = url;
		await old.expectIntact();
	});
});

describe('a refusal', () => {
	const old = useOldDatabase(FORMATS.at(-1));
	async function refusal(to = url) {
		const withPassword = to.replace('hermes@', 'hermes:hunter2@');
		const failure = await old.gateway.cli('migrate', '--to', withPassword).catch((error) => error);
		expect(failure.code).toBe(1);
		expect(failure.stdout + failure.stderr).not.toContain('hunter2');
		return failure.stderr;
	}

	test('of a target with data leaves it alone', async () => {
		await append(target, refunds(1));
		expect(await refusal()).toContain('already has data (in audit_unchained)');
		expect(rowsOf(target, 'audit_unchained')).toHaveLength(1);
		expect(rowsOf(target, 'executions')).toEqual([]);
	});

	test('of a source that is being served ends when it stops', async () => {
		await old.gateway.start();
		expect(await refusal()).toContain('A gateway is serving this database');
		await old.gateway.stop();
		expect(await old.gateway.cli('migrate', '--to', url)).toContain('All rows were copied');
	});

	test('of a row, midway, leaves the target empty', async () => {
		runSql(old.gateway, "UPDATE audit_checkpoints SET at = 'soon'");
		expect(await refusal()).toContain('audit_checkpoints');
		expect(await old.gateway.cli('pause')).toContain('Paused');
		expect(rowsOf(target, 'executions')).toEqual([]);
	});

	test('of a wrong address names the cause', async () => {
		// PgBouncer has a code of its own for a database that does not exist.
		const code = process.env.HERMES_TEST_PGBOUNCER ? '08P01' : '3D000';
		expect(await refusal(`${url}_missing`)).toContain(`The move failed (${code})`);
		expect(await refusal(url.replace('postgres:', 'mysql:'))).toContain('--to must be');
		old.gateway.env.HERMES_DATABASE_URL = url;
		expect(await refusal()).toContain('is not a SQLite file');
	});
});
