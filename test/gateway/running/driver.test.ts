import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectDatabase } from '../../../gateway/src/platform/database/open';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { dropDatabase, newDatabase, ON_POSTGRES } from '../../support/store';

const folder = mkdtempSync(join(tmpdir(), 'hermes-test-'));
const NODE_OPTIONS = `--require ${JSON.stringify(join(__dirname, '../support/noNativeCode.cjs'))}`;
afterAll(() => rmSync(folder, { recursive: true }));

test('the SQLite driver is loaded only to open a SQLite file', async () => {
	const HERMES_DATABASE_URL = newDatabase(folder);
	const gateway = new GatewayProcess(folder, {}, { NODE_OPTIONS, HERMES_DATABASE_URL });
	expect(await gateway.cli('--help')).toContain('backup');
	if (!ON_POSTGRES) return expect(gateway.cli('keys', 'list')).rejects.toThrow('No native code');
	try {
		await gateway.createKey('bot', 'agent');
		await gateway.cli('check');
		await expect(gateway.cli('backup', 'copy')).rejects.toThrow('pg_dump');
		await gateway.start();
	} finally {
		await gateway.stop();
		dropDatabase(HERMES_DATABASE_URL);
	}
});

test('SQLite flushes as macOS needs it to', async () => {
	const database = await connectDatabase(join(folder, 'flushed.sqlite'));
	const settings = await database
		.transaction((tx) => tx.all('PRAGMA fullfsync'))
		.finally(database.close);
	expect(settings).toEqual([{ fullfsync: 1 }]);
});
