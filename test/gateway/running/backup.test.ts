import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { rowsOf } from '../../support/store';
import { append, refunds } from '../support/audit';
import { FORMATS, tablesOf, useOldDatabase } from '../support/oldDatabase';

/** Tables that the release had, and wrote nothing to on SQLite. */
const NEVER_WRITTEN = { 'format-2': ['outbox_leases', 'audit_unchained'] };

describe.each(FORMATS)('a database of %s', (format) => {
	const old = useOldDatabase(format);

	test('has rows in every table, and all of it is still read', async () => {
		const { gateway } = old;
		const empty = tablesOf(gateway).filter((table) => !rowsOf(gateway, table).length);
		expect(empty).toEqual(NEVER_WRITTEN[format] ?? []);
		await old.expectIntact();
	});
});

describe('backup', () => {
	const old = useOldDatabase(FORMATS.at(-1));

	test('makes a private copy of a served database, which can be served in its place', async () => {
		const { gateway } = old;
		await gateway.start();
		// These are still in the write-ahead log, which a copy of the file would miss.
		await append(gateway, refunds(3));
		const entries = rowsOf(gateway, 'audit_entries');
		expect(await gateway.cli('backup', "new/it's.sqlite")).toContain('hermes.audit.pem');
		await gateway.stop();
		const copy = (gateway.env.HERMES_DATABASE_URL = join(gateway.folder, "new/it's.sqlite"));
		expect(statSync(copy).mode & 0o777).toBe(0o600);
		expect(readdirSync(join(gateway.folder, 'new'))).toEqual(["it's.sqlite"]);
		expect(rowsOf(gateway, 'audit_entries')).toEqual(entries);
		await old.expectIntact();
	});

	test('replaces no file, and copies no database that is missing or on a server', async () => {
		const { gateway } = old;
		await expect(gateway.cli('backup', 'hermes.yaml')).rejects.toThrow('already exists');
		expect(readFileSync(gateway.configFile, 'utf8')).toContain('retention');
		gateway.env.HERMES_DATABASE_URL = 'typo.sqlite';
		await expect(gateway.cli('backup', 'copy')).rejects.toThrow('There is no database at');
		gateway.env.HERMES_DATABASE_URL = 'postgres://me:hunter2@db.invalid/hermes';
		const { stderr } = await gateway.cli('backup', 'copy').catch((error) => error);
		expect(stderr).toContain('pg_dump');
		expect(stderr).not.toContain('hunter2');
		expect(existsSync(join(gateway.folder, 'copy'))).toBe(false);
	});
});
