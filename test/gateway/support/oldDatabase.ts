import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { GatewayProcess } from '../../../scripts/lib/gateway';
import { action } from '../../services/storedActions';
import { clientFor } from '../../support/gateway';
import { startServer } from '../../support/server';
import { rowsOf, runSql } from '../../support/store';
import { verify } from './audit';

const FIXTURES = join(__dirname, '../../fixtures/database');
export const FORMATS = readdirSync(FIXTURES).filter((name) => name.startsWith('format-'));

export function tablesOf(gateway) {
	const tables = rowsOf(gateway, 'sqlite_schema').filter(({ type }) => type === 'table');
	return tables.map(({ name }) => name);
}

/** For each test, a `gateway` that is not running, on a SQLite copy of a committed database. */
export function useOldDatabase(format) {
	const file = (name) => join(FIXTURES, format, name);
	const text = readFileSync(file('facts.json'), 'utf8');
	const { origin, env, entries } = JSON.parse(text);
	let receiver;
	const old = {
		/** Serves whichever database the gateway now names, and finds all as it was. */
		async expectIntact() {
			const { gateway } = old;
			const proof = ['--public-key', file('audit.pub'), '--checkpoint', file('checkpoint')];
			expect(await verify(gateway, ...proof)).toMatch(`0 Entries 1 to ${entries} are intact`);
			const agent = clientFor(gateway, await gateway.createKey('bot', 'agent'));
			await gateway.start();
			const { answers } = JSON.parse(text.replaceAll(`${origin}/events`, `${receiver.url}/events`));
			for (const [path, body] of Object.entries(answers))
				expect({ path, body: (await agent.get(path)).body }).toMatchObject({ path, body });
			await gateway.cli('resume');
			const run = async (route, data) => (await agent.execute(action(route, data))).body.result;
			expect((await run('tasks.list', {})).tasks).toMatchObject([{ title: 'Rückruf 📞 "today"' }]);
			const [{ id }] = rowsOf(gateway, 'reminders');
			expect(await run('reminders.cancel', { id })).toMatchObject({ id, text: 'Call' });
		},
	};
	beforeEach(async () => {
		receiver = await startServer();
		const folder = mkdtempSync(join(tmpdir(), 'hermes-old-'));
		// The records only get older.
		old.gateway = new GatewayProcess(folder, { retention: '36500d' }, env);
		copyFileSync(file('hermes.db'), old.gateway.env.HERMES_DATABASE_URL);
		// Its callbacks name a port that may now be someone else's.
		for (const table of ['subscriptions', 'outbox', 'outbox_leases', 'waits'])
			runSql(old.gateway, `UPDATE ${table} SET url = replace(url, '${origin}', '${receiver.url}')`);
	});
	afterEach(async () => {
		await Promise.all([old.gateway.stop('SIGKILL'), receiver.close()]);
		rmSync(old.gateway.folder, { recursive: true });
	});
	return old;
}
